#include "driver/Commands.h"
#include "driver/Conversion.h"
#include "report/Account.h"
#include "report/DescribeLanguage.h"
#include "report/GraphFacts.h"
#include "support/Job.h"
#include "tflite/Reader.h"

namespace graphkiln {
namespace {

const FlagGroup listingFlags{
    "Listing",
    {{"layers", FlagKind::Switch, "", "List every op, in order"},
     {"target", FlagKind::Text, "cpu|gpu|micro",
      "The device to report partitions for, and to convert another format for"}}};

/// A model with ops that cannot be converted is still worth a look, so those become custom ops.
Conversion convertToInspect(const Source &source, ConvertOptions lenient) {
  lenient.reports.clear();
  lenient.check.when = check::Options::When::Never;
  try {
    return convert(source, lenient);
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported ||
        std::exchange(lenient.source.allowCustomOps, true))
      throw;
    try {
      Conversion conversion = convert(source, lenient);
      warn(text("`convert` refuses this model: ", error.what()));
      return conversion;
    } catch (const Error &) {
      throw Error(error);
    }
  }
}

} // namespace

std::vector<const FlagGroup *> inspectFlags() {
  return {&listingFlags, &reportFlags(), &sourceFlags()};
}

Inspection inspectModel(const Source &source, const Settings &settings, bool summaryOnly) {
  ConvertOptions options = convertOptions(settings);
  size_t earlierWarnings = currentJob().warnings.size();
  std::optional<tflite::Bundle> bundle;
  if (source.is(tflite::bundleFrontEnd))
    bundle = tflite::readBundle(source);
  Source model = bundle ? tflite::decoderOf(source, *bundle) : source;
  auto inspect = [&](ModuleOp module, uint64_t bytes, const tflite::Attachments &attachments) {
    Inspection inspection{
        describeContents(module, model.format->name, bytes, attachments, settings.isOn("layers"))};
    if (bundle) {
      inspection.report["source_format"] = source.format->name;
      inspection.summary.front().second = source.format->name;
      describeBundle(inspection, *bundle, source.content().size());
    }
    describeWarnings(inspection, earlierWarnings);
    inspection.sideFiles =
        renderReports(options.reports, module, options.target.device, inspection.report);
    if (!summaryOnly)
      GraphFacts(module).describeIn(inspection.report);
    return inspection;
  };
  if (!model.is(tflite::frontEnd)) {
    Conversion conversion = convertToInspect(source, options);
    return inspect(*conversion.module, conversion.image.size(), {});
  }
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  OwnedModule module = importSource(*context, source, options.source);
  tflite::restoreStatedVersions(*module);
  Bytes content = model.content();
  return inspect(*module, content.size(), tflite::attachmentsOf(content));
}

} // namespace graphkiln
