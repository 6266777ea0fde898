// RUN: graphkiln-opt --fuse-padding %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @stride_one(
// CHECK: lite.conv_2d(%arg0, {{.*}}) [padding = same]
func.func @stride_one(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x6x1xf32>
  %w = lite.const dense<[[[[-2.0], [1.0], [4.0]], [[0.0], [3.0], [-1.0]], [[2.0], [-2.0], [1.0]]]]> : tensor<1x3x3x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) : (tensor<1x6x6x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @stride_two(
// CHECK: lite.depthwise_conv_2d(%arg0, {{.*}}) [padding = same, stride_w = 2, stride_h = 2]
func.func @stride_two(%x: tensor<1x4x4x1xf32>) -> tensor<1x2x2x1xf32> {
  %amounts = lite.const dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x5x5x1xf32>
  %w = lite.const dense<[[[[-2.0], [1.0], [4.0]], [[0.0], [3.0], [-1.0]], [[2.0], [-2.0], [1.0]]]]> : tensor<1x3x3x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.depthwise_conv_2d(%padded, %w, %b) [stride_w = 2, stride_h = 2] : (tensor<1x5x5x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @dilated_and_dynamic(
// CHECK: lite.conv_2d(%arg0, {{.*}}) [padding = same, dilation_h = 2]
func.func @dilated_and_dynamic(%x: tensor<1x?x4x1xf32, #n>) -> tensor<1x?x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [2, 2], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x?x4x1xf32, #n>, tensor<4x2xi32>) -> tensor<1x?x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) [dilation_h = 2] : (tensor<1x?x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x?x4x1xf32>
  return %y : tensor<1x?x4x1xf32>
}

// CHECK-LABEL: @pool_after_relu(
// CHECK: lite.relu(%arg0)
// CHECK: lite.max_pool_2d({{.*}}) [padding = same, filter_height = 3]
func.func @pool_after_relu(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %positive = lite.relu(%x) : (tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%positive, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x4x1xf32>
  %y = lite.max_pool_2d(%padded) [filter_height = 3] : (tensor<1x6x4x1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @pool_of_negative_numbers(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.max_pool_2d({{.*}}) [filter_height = 3]
func.func @pool_of_negative_numbers(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x4x1xf32>
  %y = lite.max_pool_2d(%padded) [filter_height = 3] : (tensor<1x6x4x1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @average_counts_the_padding(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.average_pool_2d({{.*}}) [filter_height = 3]
func.func @average_counts_the_padding(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x4x1xf32>
  %y = lite.average_pool_2d(%padded) [filter_height = 3] : (tensor<1x6x4x1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @other_value(
// CHECK: lite.padv2(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
func.func @other_value(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %value = lite.const dense<1.0> : tensor<f32>
  %padded = lite.padv2(%x, %amounts, %value) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>, tensor<f32>) -> tensor<1x6x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) : (tensor<1x6x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @windows_start_elsewhere(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [stride_h = 2]
func.func @windows_start_elsewhere(%x: tensor<1x4x4x1xf32>) -> tensor<1x2x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) [stride_h = 2] : (tensor<1x6x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x2x4x1xf32>
  return %y : tensor<1x2x4x1xf32>
}

// CHECK-LABEL: @one_window_more(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [stride_h = 2]
func.func @one_window_more(%x: tensor<1x4x4x1xf32>) -> tensor<1x3x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [0, 3], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x7x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) [stride_h = 2] : (tensor<1x7x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x3x4x1xf32>
  return %y : tensor<1x3x4x1xf32>
}

// CHECK-LABEL: @stride_on_a_dynamic_size(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [stride_h = 2]
func.func @stride_on_a_dynamic_size(%x: tensor<1x?x4x1xf32, #n>) -> tensor<1x?x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [0, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x?x4x1xf32, #n>, tensor<4x2xi32>) -> tensor<1x?x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) [stride_h = 2] : (tensor<1x?x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x?x4x1xf32>
  return %y : tensor<1x?x4x1xf32>
}

// CHECK-LABEL: @pads_the_channels(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
func.func @pads_the_channels(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [0, 0], [0, 0], [0, 1]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x4x4x2xf32>
  %w = lite.const dense<[[[[-2.0, 1.0]]]]> : tensor<1x1x1x2xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) : (tensor<1x4x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @pads_already(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [padding = same]
func.func @pads_already(%x: tensor<1x4x4x1xf32>) -> tensor<1x6x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x4x1xf32>, tensor<4x2xi32>) -> tensor<1x6x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]], [[4.0]]]]> : tensor<1x3x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%padded, %w, %b) [padding = same] : (tensor<1x6x4x1xf32>, tensor<1x3x1x1xf32>, tensor<1xf32>) -> tensor<1x6x4x1xf32>
  return %y : tensor<1x6x4x1xf32>
}
