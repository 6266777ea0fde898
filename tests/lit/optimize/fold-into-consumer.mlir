// RUN: graphkiln-opt --fold-into-consumer %s | %check-ops %s

!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @scale_and_shift(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @scale_and_shift(%x: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x3xf32>) {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<[1.0, -1.0]> : tensor<2xf32>
  %shifted = lite.add(%scaled, %c2) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %y = lite.fully_connected(%shifted, %w, %b) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %w2 = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0]]> : tensor<3x2xf32>
  %none = lite.none() : () -> none
  %z = lite.fully_connected(%shifted, %w2, %none) : (tensor<3x2xf32>, tensor<3x2xf32>, none) -> tensor<3x3xf32>
  return %y, %z : tensor<3x2xf32>, tensor<3x3xf32>
}

// CHECK-LABEL: @scale_before_padding(
// CHECK: lite.conv_2d(%arg0, {{.*}}) [padding = same]
func.func @scale_before_padding(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x1xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %w = lite.const dense<[[[[-2.0, 1.0], [4.0, 0.0]], [[3.0, -1.0], [2.0, -2.0]]]]> : tensor<1x2x2x2xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%scaled, %w, %b) [padding = same] : (tensor<1x3x3x2xf32>, tensor<1x2x2x2xf32>, tensor<1xf32>) -> tensor<1x3x3x1xf32>
  return %y : tensor<1x3x3x1xf32>
}

// CHECK-LABEL: @shift_without_padding(
// CHECK: lite.conv_2d(%arg0, {{.*}})
func.func @shift_without_padding(%x: tensor<1x3x3x2xf32>) -> tensor<1x2x2x1xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %shifted = lite.add(%x, %c) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %w = lite.const dense<[[[[-2.0, 1.0], [4.0, 0.0]], [[3.0, -1.0], [2.0, -2.0]]]]> : tensor<1x2x2x2xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%shifted, %w, %b) : (tensor<1x3x3x2xf32>, tensor<1x2x2x2xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @shift_before_padding(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [padding = same]
func.func @shift_before_padding(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x1xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %shifted = lite.add(%x, %c) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %w = lite.const dense<[[[[-2.0, 1.0], [4.0, 0.0]], [[3.0, -1.0], [2.0, -2.0]]]]> : tensor<1x2x2x2xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %y = lite.conv_2d(%shifted, %w, %b) [padding = same] : (tensor<1x3x3x2xf32>, tensor<1x2x2x2xf32>, tensor<1xf32>) -> tensor<1x3x3x1xf32>
  return %y : tensor<1x3x3x1xf32>
}

// CHECK-LABEL: @other_reader(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @other_reader(%x: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y, %scaled : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @activation_between(
// CHECK: lite.mul(%arg0, {{.*}}) [activation = relu]
// CHECK: lite.fully_connected({{.*}})
func.func @activation_between(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) [activation = relu] : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @varies_along_rows(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @varies_along_rows(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %scaled = lite.mul(%x, %c) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @layer_flattens(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @layer_flattens(%x: tensor<2x2xf32>) -> tensor<1x2xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<2x2xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @groups(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
func.func @groups(%x: tensor<1x2x2x4xf32>) -> tensor<1x2x2x2xf32> {
  %c = lite.const dense<[2.0, 3.0, 4.0, 5.0]> : tensor<4xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x2x4xf32>, tensor<4xf32>) -> tensor<1x2x2x4xf32>
  %w = lite.const dense<[[[[-2.0, 1.0]]], [[[4.0, 0.0]]]]> : tensor<2x1x1x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %y = lite.conv_2d(%scaled, %w, %b) : (tensor<1x2x2x4xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @read_as_weights(
// CHECK: lite.mul(%arg1, {{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @read_as_weights(%x: tensor<3x2xf32>, %w: tensor<2x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%w, %c) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%x, %scaled, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shared_weights(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @shared_weights(%x: tensor<1x40xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %c = lite.const dense<2.0> : tensor<f32>
  %scaled = lite.mul(%x, %c) : (tensor<1x40xf32>, tensor<f32>) -> tensor<1x40xf32>
  %w = lite.const dense<0.5> : tensor<2x40xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  %z = lite.fully_connected(%x, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  return %y, %z : tensor<1x2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @trained_weights(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @trained_weights(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0]]> : tensor<2x2xi8> as tensor<2x2x!r>
  %w = lite.dequantize(%stored) : (tensor<2x2x!r>) -> tensor<2x2xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shift_that_rounds(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @shift_that_rounds(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<12582912.0> : tensor<f32>
  %shifted = lite.add(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %w = lite.const dense<1.0e-7> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%shifted, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// A feature such as a latitude, less its mean, is exact as it stands.
// CHECK-LABEL: @bias_would_cancel(
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @bias_would_cancel(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<37.75> : tensor<f32>
  %shifted = lite.sub(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %w = lite.const dense<50.0> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%shifted, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @weights_overflow(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @weights_overflow(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<1.0e30> : tensor<f32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %w = lite.const dense<1.0e30> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @raw_features(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.fully_connected
func.func @raw_features(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<[2.0, 0.001]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%scaled, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
