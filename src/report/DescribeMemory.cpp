#include "report/Account.h"

#include "llvm/Support/Format.h"

namespace graphkiln {

void describeMemory(Account &account, const runtime::Arena &arena, uint64_t flashBytes) {
  using llvm::json::Object;
  const runtime::ArenaNeed &need = arena.narrow;
  Object memory{{"arena_bytes", arena.wide.shared},
                {"whole_arena_bytes", Object{{"32-bit", need.whole}, {"64-bit", arena.wide.whole}}},
                {"flash_bytes", flashBytes},
                {"has_plan", arena.hasPlan},
                {"split", nullptr}};
  account.summary.emplace_back("memory", text(need.whole, " bytes of arena on a 32-bit device (",
                                              arena.wide.whole, " on a 64-bit one), ", flashBytes,
                                              " bytes of flash for the model"));
  account.summary.emplace_back("arena",
                               text(need.shared, " for tensors, ", need.whole - need.shared,
                                    " for the interpreter; tuned kernels may add to it"));
  if (arena.hasPlan)
    account.summary.emplace_back("plan", "in the file; for Vela, convert with --no-memory-plan");
  else if (arena.savedByPlan > 0)
    account.summary.emplace_back("plan", text("--memory-plan would save ", arena.savedByPlan,
                                              " bytes, in a file that is not for Vela"));
  if (const std::optional<runtime::Splitting> &split = arena.splitting) {
    memory["split"] = Object{{"unsplit_arena_bytes", split->unsplitBytes},
                             {"ops", split->splitOps},
                             {"added_ops", split->addedOps},
                             {"repeated_work", split->repeatedWork}};
    account.summary.emplace_back(
        "split", text(counted(split->splitOps, "op"), " run in parts, for an arena down from ",
                      split->unsplitBytes, ": ", split->addedOps, " more ops, and ",
                      llvm::format("%.1f%%", 100 * split->repeatedWork),
                      " of the multiply-accumulates repeated"));
  }
  account.report["memory"] = std::move(memory);
}

} // namespace graphkiln
