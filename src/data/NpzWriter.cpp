#include "data/Arrays.h"
#include "data/Zip.h"
#include "support/OutputFile.h"

namespace graphkiln::data {

void saveNpz(const std::string &path, const NamedTensors &arrays) {
  OutputFile file(path);
  ZipWriter zip([&](StringRef content) { file.write(content); });
  for (const auto &[name, tensor] : arrays) {
    auto [header, elements] = encodeNpy(tensor);
    zip.add(text(name, npySuffix), {header, elements.str()});
  }
  zip.finish();
  file.commit();
}

} // namespace graphkiln::data
