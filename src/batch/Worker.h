#pragma once

// A worker is this program again, started as `graphkiln worker`. It reads one request a line from
// `workerChannel`, and answers with lines of JSON: `phase` and `warning` any number of times, then
// `report` and `cache_hit`, or `error`.

#include "batch/Manifest.h"

namespace graphkiln::batch {

constexpr int workerChannel = 3;

/// An empty `cacheFolder` means no cache.
std::string encodeRequest(const Task &task, StringRef cacheFolder);

/// Serves requests until the channel closes or the current job is cancelled.
void serveRequests(uint64_t memoryLimit);

/// False if the other end has gone.
bool sendLine(int channel, std::string line);
/// Appends what has arrived to `buffer`. False at the end of the channel.
bool receiveMore(int channel, std::string &buffer);
/// Takes the first whole line off `buffer`.
std::optional<std::string> takeLine(std::string &buffer);

} // namespace graphkiln::batch
