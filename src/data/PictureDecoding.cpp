#include "data/Picture.h"
#include "eval/kernels/View.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Endian.h"

#include <csetjmp>
#include <cstdio>

// These need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>
#include <png.h>

namespace graphkiln::data {
namespace {

constexpr int64_t channels = 4;
constexpr int64_t mostPixels = int64_t{1} << 27U;

Tensor allocatePicture(int64_t height, int64_t width) {
  require(height > 0 && width > 0 && height <= mostPixels / width, "a picture of ", width, " by ",
          height, " pixels is too large");
  return Tensor::allocate(DType::UInt8, {height, width, channels});
}

Tensor decodePng(StringRef content) {
  png_image image{.version = PNG_IMAGE_VERSION};
  llvm::scope_exit release([&] { png_image_free(&image); });
  if (png_image_begin_read_from_memory(&image, content.data(), content.size()) == 0)
    refuse("the PNG is damaged: ", image.message);
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Tensor picture = allocatePicture(image.height, image.width);
  if (png_image_finish_read(&image, nullptr, picture.bytes().mutableData(), 0, nullptr) == 0)
    refuse("the PNG is damaged: ", image.message);
  return picture;
}

/// The orientation tag of EXIF data: 1 to 8, where 1 is upright.
int exifOrientation(StringRef segment) {
  constexpr uint16_t orientationTag = 0x112;
  constexpr size_t entryBytes = 12;
  segment.consume_front(StringRef("Exif\0\0", 6));
  if (segment.size() < 8 || !(segment.starts_with("II") || segment.starts_with("MM")))
    return 1;
  auto order = segment.starts_with("II") ? llvm::endianness::little : llvm::endianness::big;
  using llvm::support::endian::read16, llvm::support::endian::read32;
  StringRef entries = segment.substr(read32(segment.data() + 4, order));
  if (entries.size() < 2)
    return 1;
  entries = entries.substr(2, read16(entries.data(), order) * entryBytes);
  for (; entries.size() >= entryBytes; entries = entries.drop_front(entryBytes))
    if (read16(entries.data(), order) == orientationTag)
      return read16(entries.data() + 8, order);
  return 1;
}

/// Each chunk of a PNG is its length, its type, its data and a checksum.
int pngOrientation(StringRef content) {
  constexpr size_t signatureBytes = 8;
  constexpr size_t framingBytes = 12;
  for (StringRef rest = content.substr(signatureBytes); rest.size() >= framingBytes;) {
    size_t length = llvm::support::endian::read32be(rest.data());
    if (rest.substr(4, 4) == "eXIf")
      return exifOrientation(rest.substr(8, length));
    rest = rest.substr(framingBytes + length);
  }
  return 1;
}

Tensor turnedUpright(const Tensor &picture, int orientation) {
  if (orientation < 2 || orientation > 8)
    return picture;
  eval::View view(picture);
  if (orientation >= 5)
    view.permute({1, 0, 2});
  auto flip = [&](int64_t axis) {
    view.take(axis, view.shape()[axis] - 1, view.shape()[axis], -1);
  };
  if (llvm::is_contained({3, 4, 7, 8}, orientation))
    flip(0);
  if (llvm::is_contained({2, 3, 6, 7}, orientation))
    flip(1);
  return eval::materialize(view);
}

/// libjpeg reports errors by a call that must not return, so it jumps back to `attempt`.
class JpegDecoder {
public:
  JpegDecoder() {
    state.err = jpeg_std_error(&errors);
    state.client_data = this;
    errors.error_exit = fail;
    errors.emit_message = [](j_common_ptr common, int) {
      if (common->err->msg_code == JWRN_JPEG_EOF)
        fail(common);
    };
    attempt([&] { jpeg_create_decompress(&state); });
  }
  JpegDecoder(const JpegDecoder &) = delete;
  JpegDecoder &operator=(const JpegDecoder &) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state); }

  Tensor decode(StringRef content) {
    attempt([&] {
      jpeg_mem_src(&state, content.bytes_begin(), content.size());
      jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&state, TRUE);
    });
    int orientation = 1;
    for (jpeg_saved_marker_ptr marker = state.marker_list; marker && orientation == 1;
         marker = marker->next)
      orientation = exifOrientation({reinterpret_cast<char *>(marker->data), marker->data_length});
    bool isInks = state.num_components == channels;
    state.out_color_space = isInks ? JCS_CMYK : JCS_EXT_RGBA;
    Tensor picture = allocatePicture(state.image_height, state.image_width);
    MutableArrayRef<uint8_t> pixels = picture.mutableValues<uint8_t>();
    attempt([&] {
      jpeg_start_decompress(&state);
      while (state.output_scanline < state.output_height) {
        JSAMPROW row = &pixels[size_t{state.output_scanline} * state.output_width * channels];
        jpeg_read_scanlines(&state, &row, 1);
      }
    });
    if (isInks)
      inksToColours(pixels);
    return turnedUpright(picture, orientation);
  }

private:
  /// `body` must hold nothing that has a destructor.
  void attempt(function_ref<void()> body) {
    if (setjmp(recovery) != 0)
      refuse("the JPEG is damaged: ", message.data());
    body();
  }

  [[noreturn]] static void fail(j_common_ptr common) {
    auto *self = static_cast<JpegDecoder *>(common->client_data);
    common->err->format_message(common, self->message.data());
    std::longjmp(self->recovery, 1);
  }

  /// CMYK files store each ink inverted.
  static void inksToColours(MutableArrayRef<uint8_t> pixels) {
    for (size_t i = 0; i < pixels.size(); ++i)
      pixels[i] = i % channels == 3 ? 255 : (pixels[i] * pixels[i | 3U] + 127) / 255;
  }

  jpeg_decompress_struct state{};
  jpeg_error_mgr errors{};
  std::jmp_buf recovery{};
  std::array<char, JMSG_LENGTH_MAX> message{};
};

} // namespace

Tensor decodePicture(StringRef content) {
  if (content.starts_with("\x89PNG"))
    return turnedUpright(decodePng(content), pngOrientation(content));
  require(content.starts_with("\xff\xd8"), "it is neither a JPEG nor a PNG");
  return JpegDecoder().decode(content);
}

} // namespace graphkiln::data
