// RUN: graphkiln-opt --subsample-first --crop-afterwards --spell-out-leak --separate-padding %s \
// RUN:   | %check-ops %s

!x = tensor<1x4x4x1xf32>
!small = tensor<1x2x2x1xf32>
!point = tensor<1x1x1x1xf32>
!open = tensor<1x?x?x1xf32>
!b = tensor<1xf32>
!sizes = tensor<4xi32>
!q = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @strided_points(
// CHECK-DAG: %[[ENDS:.*]] = lite.const dense<[1, 4, 4, 1]>
// CHECK-DAG: %[[STEPS:.*]] = lite.const dense<[1, 2, 4, 1]>
// CHECK: %[[PICKED:.*]] = lite.strided_slice(%arg0, %{{.*}}, %[[ENDS]], %[[STEPS]])
// CHECK-NEXT: lite.conv_2d(%[[PICKED]], %arg1, %arg2) [activation = relu] :
func.func @strided_points(%x: !x, %w: !point, %b: !b) -> tensor<1x2x1x1xf32> {
  %y = lite.conv_2d(%x, %w, %b) [stride_h = 2, stride_w = 4, activation = relu] : (!x, !point, !b) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @other_convolutions(
// CHECK-NEXT: lite.conv_2d(%arg0, %arg2, %arg4) :
// CHECK-NEXT: lite.conv_2d(%arg0, %arg3, %arg4) [stride
// CHECK-NEXT: lite.conv_2d(%arg1, %arg2, %arg4) [stride
// CHECK-NEXT: lite.conv_2d(%arg0, %arg1, %arg4) [stride
func.func @other_convolutions(%x: !x, %open: !open, %w: !point, %wide: !small, %b: !b) -> (!x, !small, !open, !open) {
  %no_stride = lite.conv_2d(%x, %w, %b) : (!x, !point, !b) -> !x
  %wide_filter = lite.conv_2d(%x, %wide, %b) [stride_h = 2, stride_w = 2] : (!x, !small, !b) -> !small
  %open_input = lite.conv_2d(%open, %w, %b) [stride_h = 2, stride_w = 2] : (!open, !point, !b) -> !open
  %open_filter = lite.conv_2d(%x, %open, %b) [stride_h = 2, stride_w = 2] : (!x, !open, !b) -> !open
  return %no_stride, %wide_filter, %open_input, %open_filter : !x, !small, !open, !open
}

// Of an odd excess, the smaller part goes before.
// CHECK-LABEL: @cropped(
// CHECK-DAG: %[[BEGINS:.*]] = lite.const dense<[0, 0, 1, 0]>
// CHECK-DAG: %[[WHOLE:.*]] = lite.transpose_conv(%{{.*}}, %arg1, %arg0, %arg2) [stride{{.*}} -> tensor<1x5x6x1xf32>
// CHECK: lite.slice(%[[WHOLE]], %[[BEGINS]], {{.*}} -> tensor<1x4x4x1xf32>
func.func @cropped(%x: !small, %w: tensor<1x3x4x1xf32>, %b: !b) -> !x {
  %shape = lite.const dense<[1, 4, 4, 1]> : !sizes
  %y = lite.transpose_conv(%shape, %w, %x, %b) [padding = same, stride_h = 2, stride_w = 2] : (!sizes, tensor<1x3x4x1xf32>, !small, !b) -> !x
  return %y : !x
}

// CHECK-LABEL: @not_cropped(
// CHECK: lite.transpose_conv(%{{.*}}, %arg0, %arg0, %arg2) [stride
// CHECK-NEXT: lite.transpose_conv(%{{.*}}, %arg0, %arg1, %arg2) [padding = same
// CHECK-NEXT: lite.transpose_conv(%{{.*}}, %arg1, %arg0, %arg2) [padding = same
// CHECK-NEXT: lite.transpose_conv(%arg3, %arg0, %arg0, %arg2) [padding = same
func.func @not_cropped(%x: !small, %open: !open, %b: !b, %fed: !sizes) -> (!x, !x, !x, !open) {
  %shape = lite.const dense<[1, 4, 4, 1]> : !sizes
  %valid = lite.transpose_conv(%shape, %x, %x, %b) [stride_h = 2, stride_w = 2] : (!sizes, !small, !small, !b) -> !x
  %open_input = lite.transpose_conv(%shape, %x, %open, %b) [padding = same, stride_h = 2, stride_w = 2] : (!sizes, !small, !open, !b) -> !x
  %open_filter = lite.transpose_conv(%shape, %open, %x, %b) [padding = same, stride_h = 2, stride_w = 2] : (!sizes, !open, !small, !b) -> !x
  %open_result = lite.transpose_conv(%fed, %x, %x, %b) [padding = same, stride_h = 2, stride_w = 2] : (!sizes, !small, !small, !b) -> !open
  return %valid, %open_input, %open_filter, %open_result : !x, !x, !x, !open
}

// CHECK-LABEL: @leaks(
// CHECK-DAG: %[[ALPHA:.*]] = lite.const dense<2.0{{0*}}e+00>
// CHECK-DAG: %[[BELOW:.*]] = lite.minimum(%arg0,
// CHECK: %[[LEAK:.*]] = lite.mul(%[[BELOW]], %[[ALPHA]])
// CHECK-NEXT: %[[ABOVE:.*]] = lite.relu(%arg0)
// CHECK-NEXT: lite.add(%[[ABOVE]], %[[LEAK]])
// CHECK-NEXT: lite.leaky_relu(%arg1)
func.func @leaks(%x: !x, %q: tensor<2x!q>) -> (!x, tensor<2x!q>) {
  %0 = lite.leaky_relu(%x) [alpha = 2.0] : (!x) -> !x
  %1 = lite.leaky_relu(%q) [alpha = 2.0] : (tensor<2x!q>) -> tensor<2x!q>
  return %0, %1 : !x, tensor<2x!q>
}

// CHECK-LABEL: @padded_pools(
// CHECK: %[[PADDED:.*]] = lite.pad(%arg0,
// CHECK: %[[COPY:.*]] = lite.add(%[[PADDED]],
// CHECK-NEXT: lite.max_pool_2d(%[[COPY]])
// CHECK: %[[FILLED:.*]] = lite.padv2(%arg1,
// CHECK-NEXT: %[[SAME:.*]] = lite.quantize(%[[FILLED]])
// CHECK-NEXT: lite.average_pool_2d(%[[SAME]])
func.func @padded_pools(%x: !small, %q: tensor<1x2x2x1x!q>, %filler: tensor<!q>) -> (!x, tensor<1x4x4x1x!q>) {
  %amounts = lite.const dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (!small, tensor<4x2xi32>) -> !x
  %0 = lite.max_pool_2d(%padded) [padding = same, filter_width = 2] : (!x) -> !x
  %filled = lite.padv2(%q, %amounts, %filler) : (tensor<1x2x2x1x!q>, tensor<4x2xi32>, tensor<!q>) -> tensor<1x4x4x1x!q>
  %1 = lite.average_pool_2d(%filled) [padding = same, filter_width = 2] : (tensor<1x4x4x1x!q>) -> tensor<1x4x4x1x!q>
  return %0, %1 : !x, tensor<1x4x4x1x!q>
}

// CHECK-LABEL: @no_pool_after_a_pad(
// CHECK: %[[PADDED:.*]] = lite.pad(%arg0,
// CHECK-NEXT: %[[BENT:.*]] = lite.tanh(%[[PADDED]])
// CHECK-NEXT: lite.max_pool_2d(%[[BENT]])
func.func @no_pool_after_a_pad(%x: !small) -> !x {
  %amounts = lite.const dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>
  %padded = lite.pad(%x, %amounts) : (!small, tensor<4x2xi32>) -> !x
  %bent = lite.tanh(%padded) : (!x) -> !x
  %y = lite.max_pool_2d(%bent) [padding = same, filter_width = 2] : (!x) -> !x
  return %y : !x
}
