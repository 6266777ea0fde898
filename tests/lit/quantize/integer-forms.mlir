// RUN: graphkiln-opt --square-as-product --negation-as-product --division-as-product --sum-as-additions --global-pool-as-mean --drop-half-rounding %s | %check-ops %s

// CHECK-LABEL: @floats(
// CHECK: lite.mul(%arg0, %arg0)
// CHECK: lite.mul(
// CHECK: lite.mul({{.*}}relu
// CHECK: lite.add(
// CHECK: lite.add(
func.func @floats(%x: tensor<2xf32>) -> tensor<2xf32> {
  %four = lite.const dense<4.0> : tensor<f32>
  %0 = lite.square(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = lite.neg(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = lite.div(%1, %four) [activation = relu] : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %3 = lite.add_n(%0, %1, %2) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// CHECK-LABEL: @integers(
// CHECK: lite.neg(
// CHECK: lite.div(
// CHECK: lite.add_n(
func.func @integers(%x: tensor<2xi32>) -> tensor<2xi32> {
  %four = lite.const dense<4> : tensor<i32>
  %0 = lite.neg(%x) : (tensor<2xi32>) -> tensor<2xi32>
  %1 = lite.div(%0, %four) : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  %2 = lite.add_n(%0, %1) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

// CHECK-LABEL: @computed_divisor(
// CHECK: lite.div(
func.func @computed_divisor(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = lite.div(%x, %y) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

!image = tensor<1x2x2x3xf32>
!pixel = tensor<1x1x1x3xf32>

// CHECK-LABEL: @pools(
// CHECK: lite.mean(
// CHECK-COUNT-3: lite.average_pool_2d(
func.func @pools(%x: !image) -> (!pixel, !pixel, !image, tensor<1x1x2x3xf32>) {
  %whole = lite.average_pool_2d(%x) [filter_height = 2, filter_width = 2] : (!image) -> !pixel
  %activated = lite.average_pool_2d(%x) [filter_height = 2, filter_width = 2, activation = relu] : (!image) -> !pixel
  %padded = lite.average_pool_2d(%x) [filter_height = 2, filter_width = 2, padding = same] : (!image) -> !image
  %part = lite.average_pool_2d(%x) [filter_height = 2] : (!image) -> tensor<1x1x2x3xf32>
  return %whole, %activated, %padded, %part : !pixel, !pixel, !image, tensor<1x1x2x3xf32>
}

// CHECK-LABEL: @half_rounding(
// CHECK-COUNT-3: lite.cast(
func.func @half_rounding(%x: tensor<2xf32>, %h: tensor<2xf16>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %half = lite.cast(%x) : (tensor<2xf32>) -> tensor<2xf16>
  %rounded = lite.cast(%half) : (tensor<2xf16>) -> tensor<2xf32>
  %whole = lite.cast(%x) : (tensor<2xf32>) -> tensor<2xi32>
  %truncated = lite.cast(%whole) : (tensor<2xi32>) -> tensor<2xf32>
  %widened = lite.cast(%h) : (tensor<2xf16>) -> tensor<2xf32>
  return %rounded, %truncated, %widened : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}
