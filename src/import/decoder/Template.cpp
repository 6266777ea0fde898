// What is said of the runtime here holds for LiteRT-LM 0.20, and tests/language/test_chat.py shows
// each fault.

#include "import/decoder/Template.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

namespace graphkiln::decoder {
namespace {

/// The runtime gives a message's content as a list of parts, and templates expect a string.
constexpr llvm::StringLiteral contentsAsText =
    "{%- set kiln = namespace(messages=[], text='') -%}"
    "{%- for m in messages -%}"
    "{%- if m.content is sequence and m.content is not string -%}"
    "{%- set kiln.text = '' -%}"
    "{%- for part in m.content if part.text is defined -%}"
    "{%- set kiln.text = kiln.text ~ part.text -%}"
    "{%- endfor -%}"
    "{%- set kiln.messages = kiln.messages + [dict(m, content=kiln.text)] -%}"
    "{%- else -%}"
    "{%- set kiln.messages = kiln.messages + [m] -%}"
    "{%- endif -%}"
    "{%- endfor -%}"
    "{%- set messages = kiln.messages -%}";

/// The runtime renders a conversation without a new message and with it, prefills the difference,
/// and fails unless the one text begins the other. But templates treat the last reply apart:
/// Phi-3's ends the text, and Qwen 3's keeps its thoughts. So a conversation that ends in a reply
/// is rendered as if it went on, and is cut after the reply's stop token, where the cache ends too.
constexpr llvm::StringLiteral beforeTemplate =
    "{%- set kiln_next = '<next message>' -%}"
    "{%- set kiln_waits = not add_generation_prompt and messages "
    "and messages[-1].role in ['assistant', 'model'] -%}"
    "{%- set messages = messages + ([dict(role='user', content=kiln_next)] if kiln_waits else []) "
    "-%}"
    "{%- set kiln_whole -%}{{ '' }}";
constexpr llvm::StringLiteral afterTemplate =
    "{{ '' }}{%- endset -%}"
    "{%- if kiln_waits -%}"
    "{%- set kiln.text = (kiln_whole | split(kiln_next) | list)[:-1] | join(kiln_next) -%}"
    "{%- set kiln.cut = 0 -%}"
    "{%- for end in kiln_ends -%}"
    "{%- set kiln.cut = [kiln.cut, kiln.text | length - kiln.text | split(end) | list | last | "
    "length] | max "
    "-%}"
    "{%- endfor -%}"
    "{{ kiln.text[:kiln.cut] }}"
    "{%- else -%}{{ kiln_whole }}{%- endif -%}";

std::string replaced(StringRef rest, StringRef pattern, StringRef replacement) {
  llvm::Regex regex(pattern);
  std::string result;
  for (SmallVector<StringRef> match; regex.match(rest, &match);) {
    result += text(StringRef(rest.begin(), match[0].begin() - rest.begin()),
                   regex.sub(replacement, match[0]));
    rest = rest.drop_front(match[0].end() - rest.begin());
  }
  return result + rest.str();
}

/// The runtime's Jinja lacks most of Python's methods.
std::string withoutPython(std::string source) {
  constexpr std::pair<StringRef, StringRef> spellings[] = {
      {R"(\.get\(([^(),]+)\))", R"([\1])"},
      {R"(\.get\(([^(),]+), *)", R"([\1]|default()"},
      {R"(\.(upper|lower|title|capitalize)\(\))", R"(|\1)"},
      {R"((\| *tojson)\([^()]*\))", R"(\1)"}};
  // Only within tags: a prompt may speak of code.
  std::string result;
  for (StringRef rest = source; !rest.empty();) {
    size_t open = std::min({rest.find("{{"), rest.find("{%"), rest.size()});
    size_t close =
        std::min(rest.find(rest.substr(open).starts_with("{{") ? "}}" : "%}", open), rest.size());
    std::string tag = rest.slice(open, close).str();
    for (auto [pattern, replacement] : spellings)
      if (StringRef(tag).contains('('))
        tag = replaced(tag, pattern, replacement);
    result += text(rest.take_front(open), tag);
    rest = rest.drop_front(close);
  }
  return result;
}

} // namespace

std::string adaptTemplate(StringRef original, const std::map<StringRef, StringRef> &specials,
                          ArrayRef<StringRef> turnEnds) {
  // Python's Jinja drops it, and the runtime's does not.
  original.consume_back("\n");
  std::string result;
  llvm::json::Array ends;
  for (auto [name, token] : specials)
    if (original.contains(name))
      result += text("{%- set ", name, " = ", llvm::json::Value(token), " -%}");
  for (StringRef end : turnEnds)
    if (!end.empty() && (original.contains(end) ||
                         (original.contains("eos_token") && end == specials.at("eos_token"))))
      ends.push_back(end);
  result += contentsAsText;
  if (ends.empty())
    return text(result, "{{ '' }}", withoutPython(original.str()));
  return text(result, "{%- set kiln_ends = ", llvm::json::Value(std::move(ends)), " -%}",
              beforeTemplate, withoutPython(original.str()), afterTemplate);
}

bool dropLeadingStart(std::string &promptTemplate) {
  SmallVector<StringRef> match;
  if (!llvm::Regex(R"(^\{\{-? *bos_token *\}\})").match(promptTemplate, &match))
    return false;
  promptTemplate.erase(0, match[0].size());
  return true;
}

} // namespace graphkiln::decoder
