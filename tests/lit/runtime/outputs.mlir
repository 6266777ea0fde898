// RUN: graphkiln-opt --separate-outputs %s | FileCheck %s

// CHECK-LABEL: @entry
// CHECK: %[[Y:.*]] = lite.tanh
// CHECK-COUNT-3: lite.reshape
// CHECK-NOT: lite.reshape
// CHECK: return %[[Y]],
func.func @entry(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %c = lite.const dense<1.0> : tensor<2xf32>
  %y = lite.tanh(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y, %y, %x, %c : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @loop_body
// CHECK: %[[COPY:.*]] = lite.reshape(%arg0,
// CHECK-NEXT: return %arg0, %[[COPY]]
func.func private @loop_body(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  return %x, %x : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @branch
// CHECK-COUNT-2: lite.broadcast_to
// CHECK-NOT: lite.
func.func private @branch(%x: tensor<?xf32>) -> (tensor<1xi32>, tensor<2xf32>, tensor<?xf32>) {
  %c = lite.const dense<1.0> : tensor<2xf32>
  %y = lite.tanh(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %s = lite.shape(%x) : (tensor<?xf32>) -> tensor<1xi32>
  return %s, %c, %y : tensor<1xi32>, tensor<2xf32>, tensor<?xf32>
}

// CHECK-LABEL: @empty_result
// CHECK: %[[NONE:.*]] = lite.broadcast_to
// CHECK: return %[[NONE]]
func.func @empty_result() -> tensor<0xf32> {
  %none = lite.const dense<> : tensor<0xf32>
  return %none : tensor<0xf32>
}
