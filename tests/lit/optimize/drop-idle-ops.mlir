// RUN: graphkiln-opt --drop-idle-ops %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>
#n = #lite.dims<[1, 1, 1]>
#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>

// CHECK-LABEL: @whole_slice(
// CHECK: return %arg0
func.func @whole_slice(%x: tensor<?x3xf32, #n>) -> tensor<?x3xf32, #n> {
  %begin = lite.const dense<[0, 0]> : tensor<2xi32>
  %size = lite.const dense<[-1, 3]> : tensor<2xi32>
  %y = lite.slice(%x, %begin, %size) : (tensor<?x3xf32, #n>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x3xf32, #n>
  return %y : tensor<?x3xf32, #n>
}

// CHECK-LABEL: @slice_that_drops_a_unit_axis(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @slice_that_drops_a_unit_axis(%x: tensor<1x3xf32>) -> tensor<3xf32> {
  %begin = lite.const dense<[0]> : tensor<1xi32>
  %end = lite.const dense<[1]> : tensor<1xi32>
  %y = lite.strided_slice(%x, %begin, %end, %end) [shrink_axis_mask = 1] : (tensor<1x3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @gather_in_order(
// CHECK: return %arg0
func.func @gather_in_order(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %index = lite.const dense<[0, 1]> : tensor<2xi32>
  %y = lite.gather(%x, %index) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @nothing_added(
// CHECK: return %arg0
func.func @nothing_added(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %amounts = lite.const dense<0> : tensor<2x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<2x3xf32>, tensor<2x2xi32>) -> tensor<2x3xf32>
  %counts = lite.const dense<[1, 1]> : tensor<2xi32>
  %y = lite.tile(%padded, %counts) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @mean_of_one(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @mean_of_one(%x: tensor<?x1xf32, #n>) -> tensor<?xf32, #n> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %y = lite.mean(%x, %axes) : (tensor<?x1xf32, #n>, tensor<1xi32>) -> tensor<?xf32, #n>
  return %y : tensor<?xf32, #n>
}

// CHECK-LABEL: @pack_of_one(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @pack_of_one(%x: tensor<2x3xf32>) -> tensor<1x2x3xf32> {
  %y = lite.pack(%x) [values_count = 1] : (tensor<2x3xf32>) -> tensor<1x2x3xf32>
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @pool_of_one(
// CHECK: return %arg0
func.func @pool_of_one(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %y = lite.max_pool_2d(%x) : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @same_size(
// CHECK: return %arg0
func.func @same_size(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %size = lite.const dense<[2, 2]> : tensor<2xi32>
  %y = lite.resize_bilinear(%x, %size) : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @reversing_slice(
// CHECK: lite.strided_slice(%arg0, {{.*}}) [begin_mask = 1, end_mask = 1]
func.func @reversing_slice(%x: tensor<3xf32>) -> tensor<3xf32> {
  %begin = lite.const dense<[0]> : tensor<1xi32>
  %step = lite.const dense<[-1]> : tensor<1xi32>
  %y = lite.strided_slice(%x, %begin, %begin, %step) [begin_mask = 1, end_mask = 1] : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @slice_of_a_dynamic_size(
// CHECK: lite.slice(%arg0, {{.*}})
func.func @slice_of_a_dynamic_size(%x: tensor<?xf32, #n>) -> tensor<2xf32> {
  %begin = lite.const dense<[0]> : tensor<1xi32>
  %size = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.slice(%x, %begin, %size) : (tensor<?xf32, #n>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @gather_out_of_order(
// CHECK: lite.gather(%arg0, {{.*}})
func.func @gather_out_of_order(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %index = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.gather(%x, %index) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @gather_of_the_first(
// CHECK: lite.gather(%arg0, {{.*}})
func.func @gather_of_the_first(%x: tensor<3x3xf32>) -> tensor<2x3xf32> {
  %index = lite.const dense<[0, 1]> : tensor<2xi32>
  %y = lite.gather(%x, %index) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @pool_with_an_activation(
// CHECK: lite.max_pool_2d(%arg0) [activation = relu]
func.func @pool_with_an_activation(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %y = lite.max_pool_2d(%x) [activation = relu] : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @pool_with_a_stride(
// CHECK: lite.max_pool_2d(%arg0) [stride_w = 2]
func.func @pool_with_a_stride(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x1x1xf32> {
  %y = lite.max_pool_2d(%x) [stride_w = 2] : (tensor<1x2x2x1xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @mean_that_rescales(
// CHECK: lite.mean(%arg0, {{.*}})
func.func @mean_that_rescales(%x: tensor<2x1x!q>) -> tensor<2x!r> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %y = lite.mean(%x, %axes) : (tensor<2x1x!q>, tensor<1xi32>) -> tensor<2x!r>
  return %y : tensor<2x!r>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: lite.sum(%arg0, {{.*}})
func.func @two_dynamic_sizes(%x: tensor<?x?x1xf32, #nm>) -> tensor<?x?xf32, #nm> {
  %axes = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.sum(%x, %axes) : (tensor<?x?x1xf32, #nm>, tensor<1xi32>) -> tensor<?x?xf32, #nm>
  return %y : tensor<?x?xf32, #nm>
}
