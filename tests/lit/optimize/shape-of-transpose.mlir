// RUN: graphkiln-opt --shape-of-transpose %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @sizes(
// CHECK: lite.shape(%arg0)
// CHECK: lite.gather({{.*}})
func.func @sizes(%x: tensor<?x2x3xf32, #n>) -> tensor<3xi32> {
  %perm = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<?x2x3xf32, #n>, tensor<3xi32>) -> tensor<2x3x?xf32, #n>
  %y = lite.shape(%turned) : (tensor<2x3x?xf32, #n>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// CHECK-LABEL: @no_transpose(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.shape({{.*}})
func.func @no_transpose(%x: tensor<?x2xf32, #n>) -> tensor<1xi32> {
  %shape = lite.const dense<[-1]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<?x2xf32, #n>, tensor<1xi32>) -> tensor<?xf32>
  %y = lite.shape(%flat) : (tensor<?xf32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}
