// RUN: graphkiln-opt --add-zero-bias --separate-bias --dense-on-rows --transpose-operands \
// RUN:   --match-batch-axes %s | FileCheck %s

!image = tensor<1x1x1x1xf32>
!bytes = tensor<1x1x1x1x!quant.uniform<i8:f32, 0.5>>
!filters = tensor<2000000x1x1x1xf32>
!wide = tensor<1x1x1x2000000xf32>
!m = tensor<2x2xf32>
!stack = tensor<3x2x2xf32>
!open = tensor<?x2x2xf32>

// CHECK-LABEL: @biases
// CHECK: %[[ZERO:.*]] = lite.const dense<0.000000e+00> : tensor<1xf32>
// CHECK-NEXT: lite.conv_2d(%arg0, %arg0, %[[ZERO]])
// CHECK-NEXT: lite.conv_2d(%arg1, {{.*}} none)
// CHECK: %[[PLAIN:.*]] = lite.conv_2d(%arg0, %arg0, %{{[0-9]+}}) :
// CHECK-NEXT: lite.add(%[[PLAIN]], %arg2) [activation = relu]
func.func @biases(%x: !image, %q: !bytes, %bias: tensor<1xf32>) -> (!image, !bytes, !image) {
  %none = lite.none() : () -> none
  %0 = lite.conv_2d(%x, %x, %none) : (!image, !image, none) -> !image
  %1 = lite.conv_2d(%q, %q, %none) : (!bytes, !bytes, none) -> !bytes
  %2 = lite.conv_2d(%x, %x, %bias) [activation = relu] : (!image, !image, tensor<1xf32>) -> !image
  return %0, %1, %2 : !image, !bytes, !image
}

// CHECK-LABEL: @many_channels
// CHECK: lite.conv_2d(%arg0, %arg1, {{.*}} none)
// CHECK-NEXT: lite.conv_2d(%arg0, %arg1, %arg2)
func.func @many_channels(%x: !image, %w: !filters, %bias: tensor<2000000xf32>) -> (!wide, !wide) {
  %none = lite.none() : () -> none
  %0 = lite.conv_2d(%x, %w, %none) : (!image, !filters, none) -> !wide
  %1 = lite.conv_2d(%x, %w, %bias) : (!image, !filters, tensor<2000000xf32>) -> !wide
  return %0, %1 : !wide, !wide
}

// CHECK-LABEL: @dense
// CHECK: lite.fully_connected({{[^[]*}} : (tensor<6x2xf32>,
// CHECK: lite.reshape({{.*}} -> tensor<3x2x2xf32>
// CHECK-NEXT: lite.fully_connected(%arg1, %arg1,
// CHECK-NEXT: lite.fully_connected(%arg2, %arg1, {{.*}} [keep_num_dims = true]
func.func @dense(%x: !stack, %w: !m, %any: tensor<*xf32>) -> (!stack, !m, tensor<*xf32>) {
  %none = lite.none() : () -> none
  %0 = lite.fully_connected(%x, %w, %none) [keep_num_dims = true] : (!stack, !m, none) -> !stack
  %1 = lite.fully_connected(%w, %w, %none) : (!m, !m, none) -> !m
  %2 = lite.fully_connected(%any, %w, %none) [keep_num_dims = true] : (tensor<*xf32>, !m, none) -> tensor<*xf32>
  return %0, %1, %2 : !stack, !m, tensor<*xf32>
}

// CHECK-LABEL: @adjoints
// CHECK: %[[TURNED:.*]] = lite.transpose(%arg0,
// CHECK-NEXT: lite.batch_matmul(%arg0, %[[TURNED]]) :
// CHECK-NEXT: lite.batch_matmul(%arg0, %arg1) [adj_y = true]
func.func @adjoints(%x: !stack, %any: tensor<*xf32>) -> (!stack, tensor<*xf32>) {
  %0 = lite.batch_matmul(%x, %x) [adj_y = true] : (!stack, !stack) -> !stack
  %1 = lite.batch_matmul(%x, %any) [adj_y = true] : (!stack, tensor<*xf32>) -> tensor<*xf32>
  return %0, %1 : !stack, tensor<*xf32>
}

// CHECK-LABEL: @batches
// CHECK: %[[WHOLE:.*]] = lite.broadcast_to({{.*}} -> tensor<3x2x2xf32>
// CHECK-NEXT: lite.batch_matmul(%arg0, %[[WHOLE]])
// CHECK-NEXT: lite.batch_matmul(%arg0, {{.*}} tensor<2x2xf32>)
// CHECK-NEXT: lite.batch_matmul(%arg2, %arg1)
func.func @batches(%x: !stack, %y: !m, %open: !open) -> (!stack, !stack, !open) {
  %w = lite.const dense<1.0> : !m
  %0 = lite.batch_matmul(%x, %y) : (!stack, !m) -> !stack
  %1 = lite.batch_matmul(%x, %w) : (!stack, !m) -> !stack
  %2 = lite.batch_matmul(%open, %y) : (!open, !m) -> !open
  return %0, %1, %2 : !stack, !stack, !open
}
