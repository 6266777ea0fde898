#include "import/torch/Interface.h"

namespace graphkiln::torch {
namespace {

using End = Signature::End;

/// A report puts the module before a tensor's name.
StringRef tensorNamedBy(StringRef name) { return name.substr(name.rfind('/') + 1); }

End endOf(const Program &program, StringRef key, const Argument &value) {
  bool isNamed = value.kind == Argument::Named;
  return {key, value, isNamed ? program.graph.declarationOf(value.name).shape() : lite::Shape()};
}

std::optional<End> cutAt(Signature &signature, StringRef name) {
  auto found = signature.program->graph.declarations.find(tensorNamedBy(name));
  if (found == signature.program->graph.declarations.end())
    return std::nullopt;
  Argument value;
  value.kind = Argument::Named;
  value.name = found->first;
  return End{name, value, found->second.shape(), true};
}

/// The graph holds only for the sizes that it was exported for, and takes equal ones to be equal.
void spreadFixedSizes(Signature &signature) {
  const Program &program = *signature.program;
  llvm::DenseMap<StringRef, int64_t> fixed;
  auto forOpenSizes = [&](auto visit) {
    for (End &input : signature.inputs) {
      const Declaration &declared = program.graph.declarationOf(input.value.name);
      lite::Dims dims = importer::fixedShape(input.key, declared.shape(), input.shape).dims();
      for (auto [size, dim] : llvm::zip_equal(declared.sizes, dims))
        if (!size.isStatic())
          visit(input.key, size.expression, dim);
      input.shape = dims;
    }
  };
  forOpenSizes([&](StringRef key, StringRef expression, const lite::Dim &dim) {
    if (!dim.isStatic())
      return;
    int64_t other = fixed.try_emplace(expression, dim.size()).first->second;
    require(other == dim.size(), "input ", quote(key), " is given size ", dim.size(),
            ", but the program was exported for it to equal another input's ", other);
    auto [least, most] = program.ranges.lookup_or(expression, std::pair{0, INT32_MAX});
    // PyTorch states 2 where it means any size.
    require((dim.size() >= least || least <= 2) && dim.size() <= most, "input ", quote(key),
            " is given size ", dim.size(), ", but the program was exported for ", least, " to ",
            most);
  });
  forOpenSizes([&](StringRef, StringRef expression, lite::Dim &dim) {
    dim = fixed.contains(expression) ? fixed[expression] : lite::Dim::derived(expression);
  });
}

} // namespace

std::string signatureKeyOf(StringRef program) {
  return program == "model" ? importer::defaultSignature.str() : program.str();
}

std::vector<Signature> signaturesOf(ArrayRef<Program> programs, const SourceOptions &options) {
  std::vector<Signature> signatures;
  for (const Program &program : programs) {
    Signature &signature = signatures.emplace_back(signatureKeyOf(program.name), &program);
    for (const Port &input : program.inputs)
      signature.inputs.push_back(endOf(program, input.key, input.value));
    for (const Port &output : program.outputs)
      signature.outputs.push_back(endOf(program, output.key, output.value));
  }
  // The name of an output's tensor means its first value, which a later write may change.
  auto hasTensorName = [](const Signature &signature, const End &end, StringRef name) {
    return end.value.name == name && llvm::any_of(signature.program->inputs, [&](const Port &own) {
             return own.value.name == name;
           });
  };
  importer::PortChooser<Signature>{signatures, hasTensorName, cutAt}.apply(options);
  for (Signature &signature : signatures) {
    spreadFixedSizes(signature);
    signature.isPart = !options.outputs.empty() ||
                       llvm::any_of(signature.inputs, [](const End &end) { return end.isCut; });
  }
  return signatures;
}

} // namespace graphkiln::torch
