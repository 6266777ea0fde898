#include "data/Picture.h"
#include "eval/kernels/View.h"

#include "llvm/Support/Endian.h"

#include <csetjmp>
#include <cstdio>

// These need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>
#include <png.h>
#include <stb/stb_image.h>
#include <webp/demux.h>

namespace graphkiln::data {
namespace {

constexpr int64_t channels = 4;
constexpr int64_t mostPixels = int64_t{1} << 27U;

Tensor allocatePicture(int64_t height, int64_t width) {
  require(height > 0 && width > 0 && height <= mostPixels / width, "a picture of ", width, " by ",
          height, " pixels is too large");
  return Tensor::allocate(DType::UInt8, {height, width, channels});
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

/// libpng's simple interface would apply the file's gamma, which training pipelines ignore.
class PngDecoder {
public:
  explicit PngDecoder(StringRef content) : unread(content) {
    if (!info)
      throw std::bad_alloc();
  }
  PngDecoder(const PngDecoder &) = delete;
  PngDecoder &operator=(const PngDecoder &) = delete;
  ~PngDecoder() { png_destroy_read_struct(&state, &info, nullptr); }

  Tensor decode() {
    attempt([&] {
      png_set_read_fn(state, this, supply);
      png_read_info(state, info);
      png_set_expand(state);
      png_set_strip_16(state);
      png_set_gray_to_rgb(state);
      png_set_add_alpha(state, 255, PNG_FILLER_AFTER);
      png_set_interlace_handling(state);
      png_read_update_info(state, info);
    });
    Tensor picture =
        allocatePicture(png_get_image_height(state, info), png_get_image_width(state, info));
    std::vector<png_bytep> rows;
    for (int64_t row = 0; row < picture.dim(0); ++row)
      rows.push_back(&picture.mutableValues<uint8_t>()[row * picture.dim(1) * channels]);
    attempt([&] {
      png_read_image(state, rows.data());
      png_read_end(state, info);
    });
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    png_get_eXIf_1(state, info, &size, &exif);
    return turnedUpright(picture, exifOrientation({reinterpret_cast<char *>(exif), size}));
  }

private:
  /// `body` must hold nothing that has a destructor.
  void attempt(function_ref<void()> body) {
    if (setjmp(png_jmpbuf(state)) != 0)
      refuse("the PNG is damaged: ", message);
    body();
  }

  [[noreturn]] static void fail(png_structp state, const char *why) {
    static_cast<PngDecoder *>(png_get_error_ptr(state))->message = why;
    png_longjmp(state, 1);
  }

  static void supply(png_structp state, png_bytep target, size_t size) {
    StringRef &unread = static_cast<PngDecoder *>(png_get_io_ptr(state))->unread;
    if (size > unread.size())
      png_error(state, "it is cut short");
    llvm::copy(unread.take_front(size), target);
    unread = unread.drop_front(size);
  }

  StringRef unread;
  std::string message;
  png_structp state =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char *) {});
  png_infop info = png_create_info_struct(state);
};

/// Of an animation, the first frame.
Tensor decodeWebp(StringRef content) {
  WebPData data{content.bytes_begin(), content.size()};
  int width = 0, height = 0;
  require(WebPGetInfo(data.bytes, data.size, &width, &height), "the WebP is damaged");
  Tensor picture = allocatePicture(height, width);
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder *)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas{};
  uint8_t *pixels = nullptr;
  int time = 0;
  require(decoder && WebPAnimDecoderGetInfo(decoder.get(), &canvas) &&
              std::cmp_equal(canvas.canvas_width, width) &&
              std::cmp_equal(canvas.canvas_height, height) &&
              WebPAnimDecoderGetNext(decoder.get(), &pixels, &time),
          "the WebP is damaged");
  std::copy_n(pixels, picture.size(), picture.mutableValues<uint8_t>().data());
  WebPChunkIterator exif{};
  WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder.get()), "EXIF", 1, &exif);
  return turnedUpright(picture, exifOrientation({reinterpret_cast<const char *>(exif.chunk.bytes),
                                                 exif.chunk.size}));
}

Tensor decodeBmp(StringRef content) {
  int size = static_cast<int>(std::min<size_t>(content.size(), INT_MAX));
  int width = 0, height = 0, stored = 0;
  require(stbi_info_from_memory(content.bytes_begin(), size, &width, &height, &stored),
          "the BMP is damaged or compressed");
  // The library would take missing rows for black ones.
  int64_t rows = std::abs(int64_t{height});
  StringRef stated = content.substr(10, 4), bits = content.substr(28, 2);
  require(bits.size() == 2 && width > 0 &&
              rows <= (size - int64_t{llvm::support::endian::read32le(stated.data())}) /
                          std::max<int64_t>(
                              int64_t{width} * llvm::support::endian::read16le(bits.data()) / 8, 1),
          "the BMP is cut short");
  Tensor picture = allocatePicture(rows, width);
  std::unique_ptr<stbi_uc, void (*)(void *)> pixels(
      stbi_load_from_memory(content.bytes_begin(), size, &width, &height, &stored, channels),
      stbi_image_free);
  require(pixels && int64_t{width} * height * channels == picture.size(), "the BMP is damaged");
  std::copy_n(pixels.get(), picture.size(), picture.mutableValues<uint8_t>().data());
  return picture;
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
    return PngDecoder(content).decode();
  if (content.starts_with("RIFF") && content.substr(8, 4) == "WEBP")
    return decodeWebp(content);
  if (content.starts_with("BM"))
    return decodeBmp(content);
  require(content.starts_with("\xff\xd8"), "it is no JPEG, PNG, WebP or BMP");
  return JpegDecoder().decode(content);
}

} // namespace graphkiln::data
