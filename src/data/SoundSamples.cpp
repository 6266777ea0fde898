#include "data/SampleFiles.h"
#include "lite/Functions.h"
#include "lite/Values.h"

#include <sndfile.h>

namespace graphkiln::data {
namespace {

/// A compressed file may claim any length. This is over an hour at 48 kHz.
constexpr int64_t mostSoundValues = int64_t{1} << 28U;

class Sound {
public:
  explicit Sound(const DataFile &file) : content(file.read()) {
    SF_VIRTUAL_IO access{length, seek, copy, nullptr, tell};
    handle.reset(sf_open_virtual(&access, SFM_READ, &info, this));
    require(handle != nullptr, file.name(),
            " is no sound that can be read: ", sf_strerror(nullptr));
    require(info.frames > 0, file.name(), " holds no sound");
    require(info.frames <= mostSoundValues / info.channels, file.name(), " is too long");
  }

  /// Between -1 and 1, with the channels interleaved. Silence follows the end.
  std::vector<float> read(int64_t first, int64_t frames) {
    std::vector<float> values(std::min(frames, info.frames) * info.channels);
    if (first == 0 || sf_seek(handle.get(), first, SEEK_SET) == first)
      sf_readf_float(handle.get(), values.data(), std::ssize(values) / info.channels);
    require(sf_error(handle.get()) == 0, "it is damaged: ", sf_strerror(handle.get()));
    return values;
  }

  SF_INFO info{};

private:
  static Sound &self(void *sound) { return *static_cast<Sound *>(sound); }
  static sf_count_t length(void *sound) { return std::ssize(self(sound).content.str()); }
  static sf_count_t tell(void *sound) { return self(sound).position; }
  static sf_count_t seek(sf_count_t offset, int origin, void *sound) {
    sf_count_t base = origin == SEEK_SET ? 0 : origin == SEEK_CUR ? tell(sound) : length(sound);
    return self(sound).position = base + std::clamp(offset, -base, length(sound) - base);
  }
  static sf_count_t copy(void *target, sf_count_t count, void *sound) {
    StringRef part = self(sound).content.str().substr(tell(sound), count);
    llvm::copy(part, static_cast<char *>(target));
    self(sound).position += std::ssize(part);
    return std::ssize(part);
  }

  Bytes content;
  sf_count_t position = 0;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE *)> handle{nullptr, sf_close};
};

/// How an input holds a waveform: one long axis, and at most a last one of two channels.
struct Waveform {
  Ints sizes;
  size_t timeAxis = 0;
  int64_t channels = 1;
  DType dtype = DType::Float32;
};

std::optional<Waveform> waveformOf(Value input) {
  lite::Shape shape = lite::shapeOf(input);
  DType dtype = lite::isQuantized(input) ? DType::Float32 : lite::dtypeOf(input);
  if (!shape.hasRank() || shape.rank() == 0 || !(isFloat(dtype) || dtype == DType::Int16))
    return std::nullopt;
  Waveform form{shape.sizesOrDynamic(), 0, 1, dtype};
  if (form.sizes.size() > 1 && form.sizes.back() == 2)
    form.channels = 2;
  for (auto [axis, size] : llvm::enumerate(form.sizes))
    if (size < 0 || size > 2)
      form.timeAxis = axis;
  if (form.timeAxis > 0 && form.sizes.front() < 0)
    form.sizes.front() = 1;
  Ints others = form.sizes;
  others[form.timeAxis] = 1;
  return product(others) == form.channels && form.sizes[form.timeAxis] != 0 ? std::optional(form)
                                                                            : std::nullopt;
}

class SoundSamples : public Samples {
public:
  SoundSamples(DataFiles all, Waveform waveform)
      : files(std::move(all)), form(std::move(waveform)) {
    int rate = Sound(files.front()).info.samplerate;
    for (const DataFile &file : files) {
      SF_INFO info = Sound(file).info;
      require(info.samplerate == rate, file.name(), " has ", info.samplerate, " Hz, and ",
              files.front().name(), " has ", rate, "\nresample them to the model's rate");
      int64_t frames = form.sizes[form.timeAxis] < 0 ? info.frames : form.sizes[form.timeAxis];
      ends.push_back(size() + std::max<int64_t>(info.frames / frames, 1));
    }
  }

  int64_t size() const final { return ends.empty() ? 0 : ends.back(); }
  std::string describe(int64_t index) const override {
    auto [file, window] = find(index);
    return text(window == 0 ? "" : text("window ", window, " of "), file->name());
  }

  Sample load(int64_t index) override {
    auto [file, window] = find(index);
    Sound sound(*file);
    Ints sizes = form.sizes;
    int64_t &frames = sizes[form.timeAxis];
    frames = frames < 0 ? sound.info.frames : frames;
    Tensor input = Tensor::zeros(DType::Float32, sizes);
    try {
      mix(sound.read(window * frames, frames), sound.info.channels, input.mutableValues<float>());
    } catch (const Error &error) {
      throw error.within(file->name());
    }
    return {{input.convertedTo(form.dtype)}, file->label ? Ints{*file->label} : Ints()};
  }

private:
  std::pair<const DataFile *, int64_t> find(int64_t index) const {
    size_t file = llvm::upper_bound(ends, index) - ends.begin();
    return {&files[file], index - (file == 0 ? 0 : ends[file - 1])};
  }

  /// Unless the input has the file's channels, each of its own gets their mean.
  void mix(ArrayRef<float> values, int64_t channels, MutableArrayRef<float> input) const {
    size_t next = 0;
    for (; !values.empty() && next < input.size(); values = values.drop_front(channels)) {
      float mean = llvm::sum_of(values.take_front(channels)) / static_cast<float>(channels);
      for (int64_t channel = 0; channel < form.channels; ++channel) {
        float value = channels == form.channels ? values[channel] : mean;
        input[next++] =
            isFloat(form.dtype) ? value : std::clamp(std::round(value * 32768), -32768.F, 32767.F);
      }
    }
  }

  DataFiles files;
  Waveform form;
  /// For each file, the windows up to its last.
  Ints ends;
};

} // namespace

std::unique_ptr<Samples> openSoundSamples(FuncOp function, DataFiles files,
                                          std::string &complaint) {
  if (function.getNumArguments() == 1)
    if (std::optional<Waveform> form = waveformOf(function.getArgument(0)))
      return std::make_unique<SoundSamples>(std::move(files), *form);
  complaint = text(files.front().name(), " is a sound, but the model does not take one waveform",
                   "\nif it takes features, such as a spectrogram, give those as arrays");
  return nullptr;
}

} // namespace graphkiln::data
