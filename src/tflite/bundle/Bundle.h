#pragma once

// LiteRT-LM's .litertlm file: a language model with all that a chat needs.

#include "import/FrontEnd.h"
#include "tflite/Writer.h"

namespace graphkiln::tflite {

struct Section {
  enum Kind : uint8_t { Model = 3, SentencePiece = 4, Chat = 5, Tokenizer = 6 };
  Kind kind;
  FileImage content;
  /// A value that is not text is left empty.
  std::vector<std::pair<std::string, std::optional<std::string>>> items = {};

  /// The section that the runtime prefills and decodes with, on the CPU alone.
  static Section ofDecoder(FileImage model);
  /// Of the text of a `tokenizer.json`.
  static Section ofTokenizer(StringRef json);
  bool isDecoder() const;
  /// As the JSON spells it.
  std::string kindName() const;
};

struct Bundle {
  std::vector<Section> sections;

  /// The sections share the bytes. Refuses a bundle without a decoder.
  static Bundle read(const Bytes &content);
  FileImage write() const;

  Section &decoder();
  /// Null if there is none.
  Section *find(Section::Kind kind);
};

/// What the section `Chat` tells the runtime.
struct ChatSettings {
  /// Put before each conversation.
  std::optional<int64_t> startToken;
  Ints stopTokens;
  int64_t mostTokens = 0;
  /// In Jinja.
  std::string promptTemplate;
  struct Sampler {
    int64_t topK;
    float topP, temperature;
  };
  /// Without one, the likeliest token is taken.
  std::optional<Sampler> sampler;

  Section section() const;
  /// Leaves out the sampler, and tokens that are given as text.
  static ChatSettings of(const Section &section);
  /// Changes only that.
  static void setMostTokens(Section &section, int64_t count);
};

/// Imports a bundle's decoder.
extern const FrontEnd bundleFrontEnd;
/// The decoder as a .tflite source.
Source decoderOf(const Source &source, Bundle &bundle);
/// Names the file in errors.
Bundle readBundle(const Source &source);

} // namespace graphkiln::tflite
