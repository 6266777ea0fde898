// RUN: graphkiln-opt --transpose-as-reshape %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>
#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>

// CHECK-LABEL: @unit_axes(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @unit_axes(%x: tensor<?x3x1x1xf32, #n>) -> tensor<?x1x1x3xf32, #n> {
  %perm = lite.const dense<[0, 2, 3, 1]> : tensor<4xi32>
  %y = lite.transpose(%x, %perm) : (tensor<?x3x1x1xf32, #n>, tensor<4xi32>) -> tensor<?x1x1x3xf32, #n>
  return %y : tensor<?x1x1x3xf32, #n>
}

// CHECK-LABEL: @square(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @square(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%x, %perm) : (tensor<1x2x2xf32>, tensor<3xi32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @dynamic_size(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @dynamic_size(%x: tensor<?x3xf32, #n>) -> tensor<3x?xf32, #n> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%x, %perm) : (tensor<?x3xf32, #n>, tensor<2xi32>) -> tensor<3x?xf32, #n>
  return %y : tensor<3x?xf32, #n>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @two_dynamic_sizes(%x: tensor<?x1x?xf32, #nm>) -> tensor<?x?x1xf32, #nm> {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%x, %perm) : (tensor<?x1x?xf32, #nm>, tensor<3xi32>) -> tensor<?x?x1xf32, #nm>
  return %y : tensor<?x?x1xf32, #nm>
}
