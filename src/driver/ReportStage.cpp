#include "driver/Conversion.h"
#include "driver/Report.h"

namespace graphkiln {
namespace {

class ReportStage : public Stage {
public:
  explicit ReportStage(const Settings &settings) : reports(settings) {}

  void afterSerializing(Conversion &conversion) override {
    if (!reports.empty())
      llvm::append_range(conversion.sideFiles,
                         reports.render(*conversion.module, conversion.report));
  }

private:
  Reports reports;
};

const StageDefinition reportStageDefinition(StageDefinition::Position::Report, reportFlags(),
                                            [](const Settings &settings) -> std::unique_ptr<Stage> {
                                              return std::make_unique<ReportStage>(settings);
                                            });

} // namespace
} // namespace graphkiln
