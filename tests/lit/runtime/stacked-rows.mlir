// RUN: graphkiln-opt --split-input-file --chunk-loops %s | FileCheck %s

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<65x200xf32>
!row = tensor<1x200xf32>

// CHECK-LABEL: @one_window(
// CHECK-NEXT: lite.while(%arg0, %arg1, %arg2, %arg3) [cond = @{{.*}}, body = @[[OUTER:.*]]] :
// CHECK: func private @[[OUTER]](
// CHECK-NEXT: %[[LAST:.*]] = lite.const dense<49>
// CHECK-NEXT: %[[WITHIN:.*]] = lite.minimum(%arg0, %[[LAST]])
// CHECK: %[[START:.*]] = lite.maximum(%[[WITHIN]],
// CHECK: %[[ROWS:.*]] = lite.add(%{{.*}}, %[[START]])
// CHECK-NEXT: %[[WINDOW:.*]] = lite.gather(%arg1, %[[ROWS]]) {{.*}} -> tensor<16x200xf32>
// CHECK-NEXT: %[[LENGTH:.*]] = lite.const dense<16>
// CHECK-NEXT: %[[STOP:.*]] = lite.add(%arg0, %[[LENGTH]])
// CHECK-NEXT: %[[R:.*]]:6 = lite.while(%arg0, %[[WINDOW]], %arg2, %arg3, %[[STOP]], %[[START]]) [cond = @[[TEST:.*]], body = @[[INNER:.*]]] :
// CHECK: %[[BACK:.*]] = lite.pack(%[[START]],
// CHECK-NEXT: %[[STACK:.*]] = lite.dynamic_update_slice(%arg1, %[[R]]#1, %[[BACK]])
// CHECK-NEXT: return %[[R]]#0, %[[STACK]], %arg2, %arg3
// CHECK: func private @[[INNER]](
// CHECK: %[[ROW:.*]] = lite.sub(%arg0, %arg5)
// CHECK-NEXT: %[[CORNER:.*]] = lite.pack(%[[ROW]],
// CHECK-NEXT: lite.dynamic_update_slice(%arg1, %arg2, %[[CORNER]])
// CHECK: func private @[[TEST]](
// CHECK-NEXT: lite.less(%arg0, %arg3)
// CHECK-NEXT: lite.not_equal(%arg0, %arg4)
// CHECK-NEXT: lite.logical_and(
func.func @one_window(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.less(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.add(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}

// -----

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<1024x200xf32>
!row = tensor<1x200xf32>

// CHECK-LABEL: @longest_with_one_window(
// CHECK-NOT: tensor<256x200xf32>
// CHECK: lite.gather({{.*}}) : (tensor<1024x200xf32>, {{.*}} -> tensor<16x200xf32>
// CHECK-NOT: lite.gather
func.func @longest_with_one_window(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.less(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.add(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}

// -----

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<1025x200xf32>
!row = tensor<1x200xf32>

// CHECK-LABEL: @two_windows(
// CHECK: lite.gather({{.*}}) : (tensor<1025x200xf32>, {{.*}} -> tensor<256x200xf32>
// CHECK: lite.gather({{.*}}) : (tensor<256x200xf32>, {{.*}} -> tensor<16x200xf32>
// CHECK: lite.dynamic_update_slice({{.*}}) : (tensor<16x200xf32>, tensor<1x200xf32>,
func.func @two_windows(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.less(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.add(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}

// -----

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<?x200xf32>
!row = tensor<1x200xf32>

// CHECK-LABEL: @open_length(
// CHECK-COUNT-3: lite.while(
func.func @open_length(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.less(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.add(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}

// -----

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<65x200xf32>
!row = tensor<1x200xf32>

// CHECK-LABEL: @downwards(
// CHECK: %[[BELOW:.*]] = lite.const dense<15>
// CHECK-NEXT: %[[FIRST:.*]] = lite.sub(%arg0, %[[BELOW]])
// CHECK: lite.minimum(%[[FIRST]],
// CHECK: %[[LENGTH:.*]] = lite.const dense<-16>
// CHECK-NEXT: lite.add(%arg0, %[[LENGTH]])
// CHECK-NEXT: lite.while(
func.func @downwards(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.greater(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.sub(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}

// -----

!i = tensor<i32>
!corner = tensor<2xi32>
!stack = tensor<4096x2xf32>
!row = tensor<1x2xf32>

// CHECK-LABEL: @small_stack(
// CHECK-NOT: lite.gather
func.func @small_stack(%i: !i, %stack: !stack, %row: !row, %end: !i) -> !stack {
  %r:4 = lite.while(%i, %stack, %row, %end) [cond = @goes_on, body = @step] : (!i, !stack, !row, !i) -> (!i, !stack, !row, !i)
  return %r#1 : !stack
}
func.func private @goes_on(%i: !i, %stack: !stack, %row: !row, %end: !i) -> tensor<i1> {
  %more = lite.less(%i, %end) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}
func.func private @step(%i: !i, %stack: !stack, %row: !row, %end: !i) -> (!i, !stack, !row, !i) {
  %zero = lite.const dense<0> : !i
  %corner = lite.pack(%i, %zero) [values_count = 2] : (!i, !i) -> !corner
  %written = lite.dynamic_update_slice(%stack, %row, %corner) : (!stack, !row, !corner) -> !stack
  %one = lite.const dense<1> : !i
  %next = lite.add(%i, %one) : (!i, !i) -> !i
  return %next, %written, %row, %end : !i, !stack, !row, !i
}
