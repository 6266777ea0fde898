// RUN: graphkiln-opt --protect-shared-tensors %s | FileCheck %s

!flat = tensor<6xf32>
!grid = tensor<2x3xf32>

// CHECK-LABEL: @overwritten
// CHECK: %[[VIEW:.*]] = lite.reshape
// CHECK-NEXT: %[[COPY:.*]] = lite.maximum(%[[VIEW]], %[[VIEW]])
// CHECK-NEXT: lite.mul(%[[COPY]], %arg1)
func.func @overwritten(%x: !flat, %y: !grid, %shape: tensor<2xi32>) -> (!grid, !flat) {
  %t = lite.tanh(%x) : (!flat) -> !flat
  %a = lite.add(%t, %x) : (!flat, !flat) -> !flat
  %v = lite.reshape(%a, %shape) : (!flat, tensor<2xi32>) -> !grid
  %w = lite.mul(%v, %y) : (!grid, !grid) -> !grid
  %z = lite.sin(%a) : (!flat) -> !flat
  return %w, %z : !grid, !flat
}

// CHECK-LABEL: @safe
// CHECK-NOT: lite.maximum
func.func @safe(%x: !flat, %y: !grid, %large: tensor<4x2x3xf32>, %shape: tensor<2xi32>) -> (!grid, !grid, !grid, !grid, tensor<4x2x3xf32>) {
  %owns_its_memory = lite.tanh(%x) : (!flat) -> !flat
  %0 = lite.reshape(%owns_its_memory, %shape) : (!flat, tensor<2xi32>) -> !grid
  %1 = lite.mul(%0, %y) : (!grid, !grid) -> !grid

  %t = lite.sin(%owns_its_memory) : (!flat) -> !flat
  %has_one_reader = lite.add(%t, %x) : (!flat, !flat) -> !flat
  %2 = lite.reshape(%has_one_reader, %shape) : (!flat, tensor<2xi32>) -> !grid
  %a = lite.mul(%2, %y) : (!grid, !grid) -> !grid

  %read_twice = lite.reshape(%a, %shape) : (!grid, tensor<2xi32>) -> !grid
  %3 = lite.mul(%read_twice, %read_twice) : (!grid, !grid) -> !grid
  %only_read = lite.reshape(%a, %shape) : (!grid, tensor<2xi32>) -> !grid
  %4 = lite.cos(%only_read) : (!grid) -> !grid
  %too_small = lite.reshape(%a, %shape) : (!grid, tensor<2xi32>) -> !grid
  %5 = lite.mul(%too_small, %large) : (!grid, tensor<4x2x3xf32>) -> tensor<4x2x3xf32>
  return %1, %a, %3, %4, %5 : !grid, !grid, !grid, !grid, tensor<4x2x3xf32>
}
