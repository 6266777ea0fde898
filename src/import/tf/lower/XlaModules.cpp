// jax2tf keeps a whole JAX program in one node.

#include "import/EmbeddedFormat.h"
#include "import/tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

Items callXlaModule(const Step &step) {
  // Before this one, sizes were further arguments that the node described.
  constexpr int64_t firstVersion = 5;
  if (int64_t version = step.intAttr("version"); version < firstVersion)
    unsupported("version ", version, " is too old: export it with JAX 0.4.8 or later");
  step.ignoreAttrs({"Sout", "dim_args_spec", "function_list", "has_token_input_output",
                    "disabled_checks", "use_shardy_partitioner"});
  Interpreter &interpreter = step.interpreter;
  try {
    Values results =
        importer::EmbeddedFormat::named("stablehlo")
            .lower({Bytes::copyOf(step.stringAttr("module")), step.stringsAttr("platforms"),
                    interpreter.options, interpreter.float64},
                   step.b, step.inputs());
    return {results.begin(), results.end()};
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported || !interpreter.options.allowFlex)
      throw error.within("in its JAX program");
  }
  return passThrough(step);
}

Items unsharded(const Step &step) {
  step.ignoreAttrs({"sharding", "unspecified_dims"});
  return {step.item(0)};
}

const Handlers xlaModuleHandlers{
    {"XlaSharding", unsharded, HandlerEntry::Forwards},
    {"XlaCallModule", callXlaModule, HandlerEntry::Pure, "see [JAX](jax.md)"}};

} // namespace
} // namespace graphkiln::tf
