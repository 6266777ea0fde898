// Runs passes and rewrites by name on MLIR text or on any model, for tests and debugging.

#include "builder/Rewrite.h"
#include "import/Source.h"
#include "import/tf/dialect/Dialect.h"
#include "lite/Functions.h"
#include "lite/Pass.h"
#include "lite/ShapeRules.h"
#include "support/Job.h"
#include "tflite/Writer.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace graphkiln {
namespace {

namespace cl = llvm::cl;

cl::opt<std::string> inputPath(cl::Positional, cl::desc("<.mlir file or model>"), cl::init("-"));
cl::opt<std::string> emitPath("emit", cl::desc("Write a .tflite file instead of printing"));
cl::opt<bool> splitsInput("split-input-file", cl::desc("Treat each part between `// -----` alone"));
cl::opt<bool> printsLocations("locations", cl::desc("Print the source nodes of each op"));
cl::opt<std::string> listedFormat("ops",
                                  cl::desc("List a format's ops, their notes and their files"));
cl::list<std::string> steps(cl::Sink,
                            cl::desc("--NAME of a pass, a rewrite or a group of rewrites"));

class PrintingJob final : public Job {
  void onWarning(StringRef message) override { llvm::errs() << "warning: " << message << '\n'; }
};

void runStep(ModuleOp module, StringRef name) {
  for (const Pass *pass : allPasses())
    if (pass->name == name)
      return pass->run(module);
  if (llvm::none_of(allRewrites(),
                    [&](const Rewrite *r) { return r->name == name || r->group == name; }))
    usageError("there is no pass or rewrite ", quote(name));
  applyRewrites(module, name);
}

/// Checks each op's declared result shapes against its shape rule.
void checkShapes(ModuleOp module) {
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (Operation &op : function.front()) {
      if (!lite::infoOf(&op))
        continue;
      try {
        for (auto [shape, result] :
             llvm::zip(lite::inferShapes(lite::ShapeQuery(&op)), op.getResults()))
          lite::merge(shape, lite::shapeOf(result));
      } catch (const Error &error) {
        throw error.within(text(op.getLoc(), ' ', op.getName()));
      }
    }
  }
}

void process(ModuleOp module) {
  checkShapes(module);
  for (StringRef step : steps) {
    runStep(module, step.ltrim('-'));
    checkShapes(module);
  }
  if (!emitPath.empty())
    return tflite::serialize(module).save(emitPath);
  mlir::OpPrintingFlags flags;
  flags.assumeVerified().enableDebugInfo(printsLocations).useLocalScope(printsLocations);
  module->print(llvm::outs(), flags.elideLargeElementsAttrs(256));
  llvm::outs() << '\n';
}

bool succeeds(function_ref<void()> work) {
  try {
    work();
    return true;
  } catch (const Error &error) {
    llvm::errs() << "error: " << error.what() << '\n';
    return false;
  }
}

LogicalResult processText(std::unique_ptr<llvm::MemoryBuffer> part, llvm::raw_ostream &) {
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  context->getOrLoadDialect<tf::TfDialect>();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(part), {});
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, context.get());
  OwnedModule module = mlir::parseSourceFile<ModuleOp>(sources, context.get());
  if (module)
    lite::reserveFunctionNames(*module);
  return mlir::success(module && succeeds([&] { process(*module); }));
}

void listOps() {
  auto found = allFrontEnds().find(listedFormat);
  if (found == allFrontEnds().end() || !found->second->supportedOps)
    usageError("there is no table of ops for ", quote(listedFormat));
  for (const OpRow &row : found->second->supportedOps())
    llvm::outs() << row.op << '\t' << row.note << '\t' << row.file << '\n';
}

bool run() {
  if (!listedFormat.empty())
    return succeeds(listOps);
  if (inputPath != "-" && !StringRef(inputPath).ends_with(".mlir")) {
    return succeeds([] {
      std::unique_ptr<MLIRContext> context = lite::makeContext();
      OwnedModule module = importSource(*context, openSource(inputPath), {});
      lite::removeDeadCode(*module);
      process(*module);
    });
  }
  auto content = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!content) {
    llvm::errs() << "error: cannot read " << inputPath << '\n';
    return false;
  }
  StringRef marker = splitsInput ? "// -----" : "";
  return mlir::succeeded(
      mlir::splitAndProcessBuffer(std::move(*content), processText, llvm::outs(), marker, marker));
}

} // namespace
} // namespace graphkiln

int main(int argc, char **argv) {
  // Otherwise the name of any pass that starts with an h would be read as -h.
  constexpr bool longOptionsUseDoubleDash = true;
  llvm::cl::ParseCommandLineOptions(argc, argv, "Runs graphkiln's passes by name\n", nullptr,
                                    nullptr, nullptr, longOptionsUseDoubleDash);
  graphkiln::PrintingJob job;
  graphkiln::JobScope scope(job);
  return graphkiln::run() ? 0 : 1;
}
