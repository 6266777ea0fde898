// RUN: graphkiln-opt --groups-as-depthwise %s | %check-ops %s

// CHECK-LABEL: @multiplier_of_two(
// CHECK: lite.depthwise_conv_2d(%arg0, {{.*}}) [stride_w = 2, depth_multiplier = 2, activation = relu]
func.func @multiplier_of_two(%x: tensor<1x3x3x2xf32>) -> tensor<1x2x2x4xf32> {
  %w = lite.const dense<[[[[-2.0]], [[1.0]]], [[[4.0]], [[0.0]]], [[[3.0]], [[-1.0]]], [[[2.0]], [[-2.0]]]]> : tensor<4x2x1x1xf32>
  %b = lite.const dense<[-2.0, 1.0, 4.0, 0.0]> : tensor<4xf32>
  %y = lite.conv_2d(%x, %w, %b) [stride_w = 2, activation = relu] : (tensor<1x3x3x2xf32>, tensor<4x2x1x1xf32>, tensor<4xf32>) -> tensor<1x2x2x4xf32>
  return %y : tensor<1x2x2x4xf32>
}

// CHECK-LABEL: @wider_groups(
// CHECK: lite.conv_2d(%arg0, {{.*}})
func.func @wider_groups(%x: tensor<1x3x3x4xf32>) -> tensor<1x3x3x2xf32> {
  %w = lite.const dense<[[[[-2.0, 1.0]]], [[[4.0, 0.0]]]]> : tensor<2x1x1x2xf32>
  %b = lite.const dense<[-2.0, 1.0]> : tensor<2xf32>
  %y = lite.conv_2d(%x, %w, %b) : (tensor<1x3x3x4xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %y : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @one_channel(
// CHECK: lite.conv_2d(%arg0, {{.*}})
func.func @one_channel(%x: tensor<1x3x3x1xf32>) -> tensor<1x3x3x2xf32> {
  %w = lite.const dense<[[[[-2.0]]], [[[1.0]]]]> : tensor<2x1x1x1xf32>
  %b = lite.const dense<[-2.0, 1.0]> : tensor<2xf32>
  %y = lite.conv_2d(%x, %w, %b) : (tensor<1x3x3x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %y : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @computed_weights(
// CHECK: lite.conv_2d(%arg0, %arg1, {{.*}})
func.func @computed_weights(%x: tensor<1x3x3x2xf32>, %w: tensor<2x1x1x1xf32>) -> tensor<1x3x3x2xf32> {
  %b = lite.const dense<[-2.0, 1.0]> : tensor<2xf32>
  %y = lite.conv_2d(%x, %w, %b) : (tensor<1x3x3x2xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %y : tensor<1x3x3x2xf32>
}
