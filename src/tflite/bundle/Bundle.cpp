#include "tflite/bundle/Bundle.h"

#include "import/ReadingFile.h"
#include "tflite/Bundle_generated.h"
#include "tflite/Format.h"
#include "tflite/Reader.h"

#include <zlib.h>

namespace graphkiln::tflite {
namespace {

namespace endian = llvm::support::endian;

/// The magic, three words of version, a word of padding, and where the header ends.
constexpr llvm::StringLiteral bundleMagic = "LITERTLM";
constexpr size_t versionOffset = 8, headerEndOffset = 24, headerOffset = 32;
constexpr uint32_t majorVersion = 1, minorVersion = 7;
constexpr uint64_t sectionAlignment = 16 << 10;
constexpr llvm::StringLiteral roleKey = "model_type", decoderRole = "tf_lite_prefill_decode";

std::string writeHeader(ArrayRef<Section> sections, uint64_t position) {
  FlatBufferBuilder builder;
  auto writeItem = [&](StringRef key, StringRef value) {
    auto name = writeText(builder, key);
    auto content = header::CreateText(builder, writeText(builder, value));
    return header::CreateItem(builder, name, header::ItemValue::Text, content.Union());
  };
  std::vector<Offset<header::Place>> places;
  for (const Section &section : sections) {
    std::vector<Offset<header::Item>> items;
    for (const auto &[key, value] : section.items) {
      if (!value)
        unsupported("a section has the item ", quote(key), ", which is not text");
      items.push_back(writeItem(key, *value));
    }
    uint64_t end = position + section.content.size();
    places.push_back(header::CreatePlaceDirect(builder, &items, position, end, section.kind));
    position = llvm::alignTo(end, sectionAlignment);
  }
  std::vector authors{writeItem("Authors", "graphkiln")};
  auto notes = header::CreateNotesDirect(builder, &authors);
  builder.Finish(
      header::CreateHeader(builder, notes, header::CreatePlacesDirect(builder, &places)));

  std::string head = bundleMagic.str();
  head.resize(headerOffset);
  head.append(reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize());
  endian::write32le(&head[versionOffset], majorVersion);
  endian::write32le(&head[versionOffset + 4], minorVersion);
  endian::write64le(&head[headerEndOffset], head.size());
  return head;
}

/// The runtime reads no more than its first block.
StringRef headerOf(const Bytes &content) {
  require(content.size() > headerOffset && content.str().starts_with(bundleMagic),
          "the bundle is cut short");
  if (uint32_t version = endian::read32le(content.data() + versionOffset); version != majorVersion)
    unsupported("the bundle has version ", version, ", and only ", majorVersion, " is known");
  uint64_t end = endian::read64le(content.data() + headerEndOffset);
  require(end > headerOffset && end <= sectionAlignment, "the bundle's header is damaged");
  require(end <= content.size(), "the bundle is cut short");
  return content.str().slice(headerOffset, end);
}

Format::Match recognizeBundle(StringRef content) {
  return content.starts_with(bundleMagic) ? Format::Match::Certain : Format::Match::No;
}

OwnedModule importBundle(MLIRContext &context, const Source &source, const SourceOptions &options) {
  Bundle bundle = readBundle(source);
  Source model = decoderOf(source, bundle);
  if (options.context || !options.prefills.empty())
    usageError("only `convert` can give a bundle another --context or --prefill");
  return frontEnd.import(context, model, options);
}

} // namespace

Section Section::ofDecoder(FileImage model) {
  return {
      Model, std::move(model), {{roleKey.str(), decoderRole.str()}, {"backend_constraint", "cpu"}}};
}

Section Section::ofTokenizer(StringRef json) {
  constexpr size_t lengthBytes = 8;
  uLongf size = compressBound(json.size());
  Bytes packed = Bytes::allocate(lengthBytes + size);
  endian::write64le(packed.mutableData(), json.size());
  require(compress2(reinterpret_cast<Bytef *>(packed.mutableData()) + lengthBytes, &size,
                    json.bytes_begin(), json.size(), Z_BEST_SPEED) == Z_OK,
          "not enough memory for the tokeniser");
  return {Tokenizer, {{packed.slice(0, lengthBytes + size)}}};
}

bool Section::isDecoder() const {
  return kind == Model && llvm::none_of(items, [](const auto &item) {
           return item.first == roleKey &&
                  StringRef(item.second.value_or("")).lower() != decoderRole;
         });
}

std::string Section::kindName() const {
  switch (kind) {
  case Model: return isDecoder() ? "decoder" : "model";
  case SentencePiece: return "sentencepiece";
  case Chat: return "chat";
  case Tokenizer: return "tokenizer";
  }
  return text("type_", unsigned{kind});
}

Bundle Bundle::read(const Bytes &content) {
  Bytes head = Bytes::copyOf(headerOf(content));
  flatbuffers::Verifier verifier(head.str().bytes_begin(), head.size());
  require(header::VerifyHeaderBuffer(verifier) && header::GetHeader(head.data())->places(),
          "the bundle's header is damaged");
  Bundle bundle;
  uint64_t claimed = 0;
  for (const header::Place *place : itemsOf(header::GetHeader(head.data())->places()->sections())) {
    Section section{static_cast<Section::Kind>(place->kind())};
    require(place->end() <= content.size(), "the bundle is cut short, within its section ",
            quote(section.kindName()));
    require(place->begin() <= place->end() && place->begin() % sectionAlignment == 0,
            "the bundle's header is damaged");
    section.content.pieces = {content.slice(place->begin(), place->end() - place->begin())};
    claimed += section.content.size();
    for (const header::Item *item : itemsOf(place->items())) {
      auto &[key, value] = section.items.emplace_back(textOf(item->key()), std::nullopt);
      if (const header::Text *given = item->value_as_Text())
        value = textOf(given->content());
      claimed += key.size() + (value ? value->size() : 0);
      require(claimed <= content.size(), "the bundle's header is damaged");
    }
    require(claimed <= content.size(), "the bundle's sections overlap");
    bundle.sections.push_back(std::move(section));
  }
  if (llvm::none_of(bundle.sections, std::mem_fn(&Section::isDecoder)))
    unsupported("the bundle has no model that prefills and decodes");
  return bundle;
}

FileImage Bundle::write() const {
  std::string head = writeHeader(sections, sectionAlignment);
  require(head.size() <= sectionAlignment, "the bundle has too many sections");
  FileImage image{{Bytes::copyOf(head)}};
  for (const Section &section : sections) {
    image.pieces.push_back(Bytes::copyOf(std::string(-image.size() % sectionAlignment, '\0')));
    llvm::append_range(image.pieces, section.content.pieces);
  }
  return image;
}

Section &Bundle::decoder() { return *llvm::find_if(sections, std::mem_fn(&Section::isDecoder)); }

Section *Bundle::find(Section::Kind kind) {
  auto found =
      llvm::find_if(sections, [&](const Section &section) { return section.kind == kind; });
  return found == sections.end() ? nullptr : &*found;
}

Bundle readBundle(const Source &source) {
  return readingFile(*source.files, source.mainFile, Bundle::read);
}

Source decoderOf(const Source &source, Bundle &bundle) {
  return {filesInMemory(source.files->describe(source.mainFile),
                        {{"decoder", bundle.decoder().content.pieces.front()}}),
          "decoder", &frontEnd};
}

const FrontEnd bundleFrontEnd({"litertlm", "a .litertlm bundle", ".litertlm", recognizeBundle,
                               importBundle, Format::HasContext});

} // namespace graphkiln::tflite
