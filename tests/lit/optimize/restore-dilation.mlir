// RUN: graphkiln-opt --restore-dilation %s | %check-ops %s

// CHECK-LABEL: @image(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [dilation_w = 3, dilation_h = 2]
func.func @image(%x: tensor<1x4x5x1xf32>) -> tensor<1x4x2x1xf32> {
  %block = lite.const dense<[2, 3]> : tensor<2xi32>
  %paddings = lite.const dense<[[2, 2], [0, 1]]> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x5x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<6x4x2x1xf32>
  %w = lite.const dense<[[[[-2.0], [1.0]], [[4.0], [0.0]], [[3.0], [-1.0]]]]> : tensor<1x3x2x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) : (tensor<6x4x2x1xf32>, tensor<1x3x2x1xf32>, tensor<1xf32>) -> tensor<6x2x1x1xf32>
  %crops = lite.const dense<[[0, 0], [0, 1]]> : tensor<2x2xi32>
  %y = lite.batch_to_space_nd(%conv, %block, %crops) : (tensor<6x2x1x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x2x1xf32>
  return %y : tensor<1x4x2x1xf32>
}

// CHECK-LABEL: @sequence(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [dilation_w = 2]
// CHECK: lite.reshape({{.*}})
func.func @sequence(%x: tensor<1x6x1xf32>) -> tensor<1x4x1xf32> {
  %block = lite.const dense<[2]> : tensor<1xi32>
  %paddings = lite.const dense<[[0, 0]]> : tensor<1x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x6x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x3x1xf32>
  %shape = lite.const dense<[2, 1, 3, 1]> : tensor<4xi32>
  %image = lite.reshape(%batches, %shape) : (tensor<2x3x1xf32>, tensor<4xi32>) -> tensor<2x1x3x1xf32>
  %w = lite.const dense<[[[[-2.0], [1.0]]]]> : tensor<1x1x2x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%image, %w, %b) : (tensor<2x1x3x1xf32>, tensor<1x1x2x1xf32>, tensor<1xf32>) -> tensor<2x1x2x1xf32>
  %shape2 = lite.const dense<[2, 2, 1]> : tensor<3xi32>
  %rows = lite.reshape(%conv, %shape2) : (tensor<2x1x2x1xf32>, tensor<3xi32>) -> tensor<2x2x1xf32>
  %y = lite.batch_to_space_nd(%rows, %block, %paddings) : (tensor<2x2x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x4x1xf32>
  return %y : tensor<1x4x1xf32>
}

// CHECK-LABEL: @other_blocks(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @other_blocks(%x: tensor<1x4x4x1xf32>) -> tensor<1x1x8x1xf32> {
  %block = lite.const dense<[2, 1]> : tensor<2xi32>
  %paddings = lite.const dense<0> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]]]]> : tensor<1x2x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) : (tensor<2x2x4x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>) -> tensor<2x1x4x1xf32>
  %block2 = lite.const dense<[1, 2]> : tensor<2xi32>
  %y = lite.batch_to_space_nd(%conv, %block2, %paddings) : (tensor<2x1x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x1x8x1xf32>
  return %y : tensor<1x1x8x1xf32>
}

// CHECK-LABEL: @strided(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [stride_w = 2]
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @strided(%x: tensor<1x4x4x1xf32>) -> tensor<1x2x2x1xf32> {
  %block = lite.const dense<[2, 1]> : tensor<2xi32>
  %paddings = lite.const dense<0> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]]]]> : tensor<1x2x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) [stride_w = 2] : (tensor<2x2x4x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>) -> tensor<2x1x2x1xf32>
  %y = lite.batch_to_space_nd(%conv, %block, %paddings) : (tensor<2x1x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @padded(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}}) [padding = same]
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @padded(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %block = lite.const dense<[2, 1]> : tensor<2xi32>
  %paddings = lite.const dense<0> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]]]]> : tensor<1x2x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) [padding = same] : (tensor<2x2x4x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>) -> tensor<2x2x4x1xf32>
  %y = lite.batch_to_space_nd(%conv, %block, %paddings) : (tensor<2x2x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x4x1xf32>
  return %y : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @crops_more(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @crops_more(%x: tensor<1x4x4x1xf32>) -> tensor<1x1x4x1xf32> {
  %block = lite.const dense<[2, 1]> : tensor<2xi32>
  %paddings = lite.const dense<0> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]]]]> : tensor<1x2x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) : (tensor<2x2x4x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>) -> tensor<2x1x4x1xf32>
  %crops = lite.const dense<[[0, 1], [0, 0]]> : tensor<2x2xi32>
  %y = lite.batch_to_space_nd(%conv, %block, %crops) : (tensor<2x1x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x1x4x1xf32>
  return %y : tensor<1x1x4x1xf32>
}

// CHECK-LABEL: @shared(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.conv_2d({{.*}})
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @shared(%x: tensor<1x4x4x1xf32>) -> (tensor<1x2x4x1xf32>, tensor<2x1x4x1xf32>) {
  %block = lite.const dense<[2, 1]> : tensor<2xi32>
  %paddings = lite.const dense<0> : tensor<2x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2x4x1xf32>
  %w = lite.const dense<[[[[-2.0]], [[1.0]]]]> : tensor<1x2x1x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%batches, %w, %b) : (tensor<2x2x4x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>) -> tensor<2x1x4x1xf32>
  %y = lite.batch_to_space_nd(%conv, %block, %paddings) : (tensor<2x1x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x2x4x1xf32>
  return %y, %conv : tensor<1x2x4x1xf32>, tensor<2x1x4x1xf32>
}

// CHECK-LABEL: @reshape_mixes_the_batches(
// CHECK: lite.space_to_batch_nd(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.conv_2d({{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.batch_to_space_nd({{.*}})
func.func @reshape_mixes_the_batches(%x: tensor<1x6x1xf32>) -> tensor<1x4x1xf32> {
  %block = lite.const dense<[2]> : tensor<1xi32>
  %paddings = lite.const dense<[[0, 0]]> : tensor<1x2xi32>
  %batches = lite.space_to_batch_nd(%x, %block, %paddings) : (tensor<1x6x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x3x1xf32>
  %shape = lite.const dense<[1, 2, 3, 1]> : tensor<4xi32>
  %image = lite.reshape(%batches, %shape) : (tensor<2x3x1xf32>, tensor<4xi32>) -> tensor<1x2x3x1xf32>
  %w = lite.const dense<[[[[-2.0], [1.0]]]]> : tensor<1x1x2x1xf32>
  %b = lite.const dense<[0.5]> : tensor<1xf32>
  %conv = lite.conv_2d(%image, %w, %b) : (tensor<1x2x3x1xf32>, tensor<1x1x2x1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  %shape2 = lite.const dense<[2, 2, 1]> : tensor<3xi32>
  %rows = lite.reshape(%conv, %shape2) : (tensor<1x2x2x1xf32>, tensor<3xi32>) -> tensor<2x2x1xf32>
  %y = lite.batch_to_space_nd(%rows, %block, %paddings) : (tensor<2x2x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x4x1xf32>
  return %y : tensor<1x4x1xf32>
}
