// RUN: graphkiln-opt --choose-layouts %s | %check-ops %s

#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>
#n2m = #lite.dims<[1, 1, 1, 2, 1, 2]>

// CHECK-LABEL: @residual(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.mul({{.*}})
func.func @residual(%a: tensor<1x2x2x2xf32>, %b: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %first = lite.transpose(%a, %perm) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %second = lite.transpose(%b, %perm) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %sum = lite.add(%first, %second) : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %c = lite.const dense<[[[-2.0]], [[1.0]]]> : tensor<2x1x1xf32>
  %scaled = lite.mul(%sum, %c) : (tensor<1x2x2x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x2x2xf32>
  %perm2 = lite.const dense<[0, 2, 3, 1]> : tensor<4xi32>
  %y = lite.transpose(%scaled, %perm2) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @ops_with_axes(
// CHECK: lite.concatenation(%arg0, %arg0) [axis = 3]
// CHECK: lite.pad({{.*}})
// CHECK: lite.strided_slice({{.*}}) [end_mask = 7]
// CHECK: lite.mean({{.*}})
func.func @ops_with_axes(%x: tensor<1x2x2x2xf32>) -> tensor<1x3x2xf32> {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %both = lite.concatenation(%planes, %planes) [axis = 1] : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x4x2x2xf32>
  %amounts = lite.const dense<[[0, 0], [0, 0], [1, 0], [0, 2]]> : tensor<4x2xi32>
  %padded = lite.pad(%both, %amounts) : (tensor<1x4x2x2xf32>, tensor<4x2xi32>) -> tensor<1x4x3x4xf32>
  %begin = lite.const dense<[0, 1, 0, 0]> : tensor<4xi32>
  %end = lite.const dense<[0, 3, 0, 0]> : tensor<4xi32>
  %step = lite.const dense<[1, 1, 1, 2]> : tensor<4xi32>
  %part = lite.strided_slice(%padded, %begin, %end, %step) [end_mask = 13] : (tensor<1x4x3x4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<1x2x3x2xf32>
  %axes = lite.const dense<[3]> : tensor<1xi32>
  %mean = lite.mean(%part, %axes) : (tensor<1x2x3x2xf32>, tensor<1xi32>) -> tensor<1x2x3xf32>
  %perm2 = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%mean, %perm2) : (tensor<1x2x3xf32>, tensor<3xi32>) -> tensor<1x3x2xf32>
  return %y : tensor<1x3x2xf32>
}

// CHECK-LABEL: @packed(
// CHECK: lite.pack(%arg0, %arg1) [values_count = 2, axis = 2]
func.func @packed(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %first = lite.transpose(%a, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %second = lite.transpose(%b, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %both = lite.pack(%first, %second) [values_count = 2, axis = 2] : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2x2xf32>
  %perm2 = lite.const dense<[1, 0, 2]> : tensor<3xi32>
  %y = lite.transpose(%both, %perm2) : (tensor<3x2x2xf32>, tensor<3xi32>) -> tensor<2x3x2xf32>
  return %y : tensor<2x3x2xf32>
}

// CHECK-LABEL: @fewer_elements(
// CHECK: lite.reduce_max(%arg0, {{.*}})
// CHECK: lite.transpose({{.*}})
func.func @fewer_elements(%x: tensor<2x3x4xf32>) -> tensor<4x2xf32> {
  %perm = lite.const dense<[2, 1, 0]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x3x2xf32>
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %y = lite.reduce_max(%turned, %axes) : (tensor<4x3x2xf32>, tensor<1xi32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @softmax_needs_its_axis(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.softmax({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @softmax_needs_its_axis(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %p = lite.softmax(%turned) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = lite.transpose(%p, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @no_gain(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.add({{.*}}, %arg1)
func.func @no_gain(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%a, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %y = lite.add(%turned, %b) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @type_without_a_kernel(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.cast({{.*}})
// CHECK: lite.gather({{.*}}) [axis = 1]
func.func @type_without_a_kernel(%x: tensor<2x3x4xf32>) -> tensor<4x2xf16> {
  %perm = lite.const dense<[2, 1, 0]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x3x2xf32>
  %half = lite.cast(%turned) : (tensor<4x3x2xf32>) -> tensor<4x3x2xf16>
  %index = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%half, %index) [axis = 1] : (tensor<4x3x2xf16>, tensor<i32>) -> tensor<4x2xf16>
  return %y : tensor<4x2xf16>
}

// CHECK-LABEL: @shared_weights(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @shared_weights(%x: tensor<70x70xf32>) -> tensor<70x70xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<70x70xf32>, tensor<2xi32>) -> tensor<70x70xf32>
  %c = lite.const dense<0.5> : tensor<70x70xf32>
  %sum = lite.add(%turned, %c) : (tensor<70x70xf32>, tensor<70x70xf32>) -> tensor<70x70xf32>
  %back = lite.transpose(%sum, %perm) : (tensor<70x70xf32>, tensor<2xi32>) -> tensor<70x70xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%back, %c, %none) : (tensor<70x70xf32>, tensor<70x70xf32>, none) -> tensor<70x70xf32>
  return %y : tensor<70x70xf32>
}

// CHECK-LABEL: @dense_layer(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [keep_num_dims = true]
func.func @dense_layer(%x: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
  %perm = lite.const dense<[1, 0, 2]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x3x2xf32>, tensor<3xi32>) -> tensor<3x2x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%turned, %w, %none) [keep_num_dims = true] : (tensor<3x2x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2x2xf32>
  %y = lite.transpose(%dense, %perm) : (tensor<3x2x2xf32>, tensor<3xi32>) -> tensor<2x3x2xf32>
  return %y : tensor<2x3x2xf32>
}

// CHECK-LABEL: @dense_layer_needs_its_axis(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}}) [keep_num_dims = true]
// CHECK: lite.transpose({{.*}})
func.func @dense_layer_needs_its_axis(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%turned, %w, %none) [keep_num_dims = true] : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %y = lite.transpose(%dense, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: lite.shape(%arg0)
// CHECK: lite.slice({{.*}})
// CHECK: lite.concatenation({{.*}})
// CHECK: lite.gather({{.*}})
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.tanh({{.*}})
func.func @two_dynamic_sizes(%x: tensor<?x?x2x2xf32, #nm>) -> tensor<?x?x2xf32, #n2m> {
  %sizes = lite.shape(%x) : (tensor<?x?x2x2xf32, #nm>) -> tensor<4xi32>
  %begin = lite.const dense<[0]> : tensor<1xi32>
  %size2 = lite.const dense<[1]> : tensor<1xi32>
  %leading = lite.slice(%sizes, %begin, %size2) : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %c = lite.const dense<[2, -1]> : tensor<2xi32>
  %size = lite.concatenation(%leading, %c) : (tensor<1xi32>, tensor<2xi32>) -> tensor<3xi32>
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<?x?x2x2xf32, #nm>, tensor<4xi32>) -> tensor<?x2x?x2xf32, #nm>
  %rows = lite.reshape(%planes, %size) : (tensor<?x2x?x2xf32, #nm>, tensor<3xi32>) -> tensor<?x2x?xf32, #n2m>
  %bent = lite.tanh(%rows) : (tensor<?x2x?xf32, #n2m>) -> tensor<?x2x?xf32, #n2m>
  %perm2 = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%bent, %perm2) : (tensor<?x2x?xf32, #n2m>, tensor<3xi32>) -> tensor<?x?x2xf32, #n2m>
  return %y : tensor<?x?x2xf32, #n2m>
}
