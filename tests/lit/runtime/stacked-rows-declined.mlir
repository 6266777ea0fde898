// RUN: graphkiln-opt --chunk-loops %s | FileCheck %s

// Each loop differs in one respect from those of stacked-rows.mlir, and so keeps its functions.

!i = tensor<i32>
!wide = tensor<i64>
!flag = tensor<i1>
!stack = tensor<65x200xf32>
!short = tensor<64x200xf32>
!unranked = tensor<*xf32>
!row = tensor<1x200xf32>
!rows = tensor<2x200xf32>
!corner = tensor<2xi32>

// CHECK-LABEL: @steps_of_two(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @steps_of_two_step]
func.func @steps_of_two(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @steps_of_two_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row) -> !flag {
  %end = lite.const dense<64> : !i
  %more = lite.less(%i, %end) : (!i, !i) -> !flag
  return %more : !flag
}
func.func private @steps_of_two_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<2> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @computed_step(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @computed_step_step]
func.func @computed_step(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @computed_step_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @computed_step_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %i) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @counter_subtracted(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @counter_subtracted_step]
func.func @counter_subtracted(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @counter_subtracted_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @counter_subtracted_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.sub(%by, %i) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @counter_multiplied(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @counter_multiplied_step]
func.func @counter_multiplied(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @counter_multiplied_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @counter_multiplied_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.mul(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @counter_clamped(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @counter_clamped_step]
func.func @counter_clamped(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @counter_clamped_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @counter_clamped_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) [activation = relu] : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @row_is_no_counter(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @row_is_no_counter_step]
func.func @row_is_no_counter(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @row_is_no_counter_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @row_is_no_counter_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%zero, %i) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @corner_not_packed(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @corner_not_packed_step]
func.func @corner_not_packed(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @corner_not_packed_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @corner_not_packed_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.const dense<0> : !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @stack_read(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @stack_read_step]
func.func @stack_read(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @stack_read_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @stack_read_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %at = lite.const dense<0> : tensor<1xi32>
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %first = lite.gather(%stack, %at) : (!stack, tensor<1xi32>) -> !row
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %first : !i, !stack, !row
}

// CHECK-LABEL: @result_read(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @result_read_step]
func.func @result_read(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @result_read_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @result_read_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %at = lite.const dense<0> : tensor<1xi32>
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %first = lite.gather(%written, %at) : (!stack, tensor<1xi32>) -> !row
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %first : !i, !stack, !row
}

// CHECK-LABEL: @changed_before(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @changed_before_step]
func.func @changed_before(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @changed_before_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @changed_before_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %negated = lite.neg(%stack) : (!stack) -> !stack
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%negated, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @changed_after(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @changed_after_step]
func.func @changed_after(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @changed_after_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @changed_after_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %negated = lite.neg(%written) : (!stack) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %negated, %row : !i, !stack, !row
}

// CHECK-LABEL: @recurrent_state(
// CHECK-NEXT: lite.while({{.*}}) [cond = @goes_on, body = @recurrent_state_step]
func.func @recurrent_state(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @goes_on, body = @recurrent_state_step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @recurrent_state_step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %state = lite.variable() : () -> !row
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @short_stack(
// CHECK-NEXT: lite.while({{.*}}) [cond = @short_goes_on, body = @short_stack_step]
func.func @short_stack(%i: !i, %stack: !short, %row: !row) -> !short {
  %r:3 = lite.while(%i, %stack, %row) [cond = @short_goes_on, body = @short_stack_step] : (!i, !short, !row) -> (!i, !short, !row)
  return %r#1 : !short
}
func.func private @short_goes_on(%i: !i, %stack: !short, %row: !row) -> !flag {
  %end = lite.const dense<64> : !i
  %more = lite.less(%i, %end) : (!i, !i) -> !flag
  return %more : !flag
}
func.func private @short_stack_step(%i: !i, %stack: !short, %row: !row) -> (!i, !short, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!short, !row, !corner) -> !short
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !short, !row
}

// CHECK-LABEL: @unknown_rank(
// CHECK-NEXT: lite.while({{.*}}) [cond = @unranked_goes_on, body = @unknown_rank_step]
func.func @unknown_rank(%i: !i, %stack: !unranked, %row: !row) -> !unranked {
  %r:3 = lite.while(%i, %stack, %row) [cond = @unranked_goes_on, body = @unknown_rank_step] : (!i, !unranked, !row) -> (!i, !unranked, !row)
  return %r#1 : !unranked
}
func.func private @unranked_goes_on(%i: !i, %stack: !unranked, %row: !row) -> !flag {
  %end = lite.const dense<64> : !i
  %more = lite.less(%i, %end) : (!i, !i) -> !flag
  return %more : !flag
}
func.func private @unknown_rank_step(%i: !i, %stack: !unranked, %row: !row) -> (!i, !unranked, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!unranked, !row, !corner) -> !unranked
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !unranked, !row
}

// CHECK-LABEL: @two_rows(
// CHECK-NEXT: lite.while({{.*}}) [cond = @rows_go_on, body = @two_rows_step]
func.func @two_rows(%i: !i, %stack: !stack, %row: !rows) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @rows_go_on, body = @two_rows_step] : (!i, !stack, !rows) -> (!i, !stack, !rows)
  return %r#1 : !stack
}
func.func private @rows_go_on(%i: !i, %stack: !stack, %row: !rows) -> !flag {
  %end = lite.const dense<64> : !i
  %more = lite.less(%i, %end) : (!i, !i) -> !flag
  return %more : !flag
}
func.func private @two_rows_step(%i: !i, %stack: !stack, %row: !rows) -> (!i, !stack, !rows) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !rows, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !rows
}

// CHECK-LABEL: @wide_counter(
// CHECK-NEXT: lite.while({{.*}}) [cond = @wide_goes_on, body = @wide_counter_step]
func.func @wide_counter(%i: !wide, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @wide_goes_on, body = @wide_counter_step] : (!wide, !stack, !row) -> (!wide, !stack, !row)
  return %r#1 : !stack
}
func.func private @wide_goes_on(%i: !wide, %stack: !stack, %row: !row) -> !flag {
  %end = lite.const dense<64> : !wide
  %more = lite.less(%i, %end) : (!wide, !wide) -> !flag
  return %more : !flag
}
func.func private @wide_counter_step(%i: !wide, %stack: !stack, %row: !row) -> (!wide, !stack, !row) {
  %zero = lite.const dense<0> : !wide
  %by = lite.const dense<1> : !wide
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!wide, !wide) -> tensor<2xi64>
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, tensor<2xi64>) -> !stack
  %next = lite.add(%i, %by) : (!wide, !wide) -> !wide
  return %next, %written, %row : !wide, !stack, !row
}

// CHECK-LABEL: @condition_reads_stack(
// CHECK-NEXT: lite.while({{.*}}) [cond = @sums, body = @step]
func.func @condition_reads_stack(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @sums, body = @step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @sums(%i: !i, %stack: !stack, %row: !row) -> !flag {
  %axes = lite.const dense<[0, 1]> : tensor<2xi32>
  %total = lite.sum(%stack, %axes) : (!stack, tensor<2xi32>) -> tensor<f32>
  %end = lite.const dense<9.0> : tensor<f32>
  %more = lite.less(%total, %end) : (tensor<f32>, tensor<f32>) -> !flag
  return %more : !flag
}
func.func private @step(%i: !i, %stack: !stack, %row: !row) -> (!i, !stack, !row) {
  %zero = lite.const dense<0> : !i
  %by = lite.const dense<1> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %next = lite.add(%i, %by) : (!i, !i) -> !i
  return %next, %written, %row : !i, !stack, !row
}

// CHECK-LABEL: @condition_has_effect(
// CHECK-NEXT: lite.while({{.*}}) [cond = @stores, body = @step]
func.func @condition_has_effect(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @stores, body = @step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @stores(%i: !i, %stack: !stack, %row: !row) -> !flag {
  %handle = lite.var_handle() [shared_name = "v"] : () -> tensor<!lite.resource>
  lite.assign_variable(%handle, %i) : (tensor<!lite.resource>, !i) -> ()
  %end = lite.const dense<64> : !i
  %more = lite.less(%i, %end) : (!i, !i) -> !flag
  return %more : !flag
}

// CHECK-LABEL: @condition_calls(
// CHECK-NEXT: lite.while({{.*}}) [cond = @calls, body = @step]
func.func @condition_calls(%i: !i, %stack: !stack, %row: !row) -> !stack {
  %r:3 = lite.while(%i, %stack, %row) [cond = @calls, body = @step] : (!i, !stack, !row) -> (!i, !stack, !row)
  return %r#1 : !stack
}
func.func private @calls(%i: !i, %stack: !stack, %row: !row) -> !flag {
  %end = lite.const dense<64> : !i
  %early = lite.less(%i, %end) : (!i, !i) -> !flag
  %more = lite.if(%early, %early) [then_branch = @invert, else_branch = @invert] : (!flag, !flag) -> !flag
  return %more : !flag
}
func.func private @invert(%c: !flag) -> !flag {
  %not = lite.logical_not(%c) : (!flag) -> !flag
  return %not : !flag
}
