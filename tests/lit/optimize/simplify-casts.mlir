// RUN: graphkiln-opt --simplify-casts %s | %check-ops %s

// CHECK-LABEL: @own_type(
// CHECK: return %arg0
func.func @own_type(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = lite.cast(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @there_and_back(
// CHECK: return %arg0
func.func @there_and_back(%x: tensor<4xi32>) -> tensor<4xi32> {
  %wide = lite.cast(%x) : (tensor<4xi32>) -> tensor<4xi64>
  %y = lite.cast(%wide) : (tensor<4xi64>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @from_bool(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xf32>
func.func @from_bool(%x: tensor<4xi1>) -> tensor<4xf32> {
  %number = lite.cast(%x) : (tensor<4xi1>) -> tensor<4xi32>
  %y = lite.cast(%number) : (tensor<4xi32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @through_integers(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xi64>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<4xf32>
func.func @through_integers(%x: tensor<4xf32>) -> tensor<4xf32> {
  %whole = lite.cast(%x) : (tensor<4xf32>) -> tensor<4xi64>
  %y = lite.cast(%whole) : (tensor<4xi64>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @through_half_precision(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xf16>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<4xf32>
func.func @through_half_precision(%x: tensor<4xf32>) -> tensor<4xf32> {
  %half = lite.cast(%x) : (tensor<4xf32>) -> tensor<4xf16>
  %y = lite.cast(%half) : (tensor<4xf16>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @float_lacks_digits(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xf32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<4xi64>
func.func @float_lacks_digits(%x: tensor<4xi32>) -> tensor<4xi64> {
  %real = lite.cast(%x) : (tensor<4xi32>) -> tensor<4xf32>
  %y = lite.cast(%real) : (tensor<4xf32>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// CHECK-LABEL: @loses_the_sign(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xui32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<4xi64>
func.func @loses_the_sign(%x: tensor<4xi8>) -> tensor<4xi64> {
  %wide = lite.cast(%x) : (tensor<4xi8>) -> tensor<4xui32>
  %y = lite.cast(%wide) : (tensor<4xui32>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// CHECK-LABEL: @float_may_overflow(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<4xf32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<4xi8>
func.func @float_may_overflow(%x: tensor<4xi16>) -> tensor<4xi8> {
  %real = lite.cast(%x) : (tensor<4xi16>) -> tensor<4xf32>
  %y = lite.cast(%real) : (tensor<4xf32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}
