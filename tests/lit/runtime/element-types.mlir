// RUN: graphkiln-opt --widen-type %s | FileCheck %s --check-prefix=WIDEN
// RUN: graphkiln-opt --narrow-sizes %s | FileCheck %s --check-prefix=NARROW
// RUN: graphkiln-opt --move-as-bits %s | FileCheck %s --check-prefix=BITS
// RUN: graphkiln-opt --add-as-pairs %s | FileCheck %s --check-prefix=PAIRS
// RUN: graphkiln-opt --move-by-positions %s | FileCheck %s --check-prefix=POSITIONS
// RUN: graphkiln-opt --convert-indices %s | FileCheck %s --check-prefix=INDICES

// WIDEN-LABEL: @small_integers
// WIDEN: lite.sub({{.*}}) : (tensor<3xi32>, tensor<3xi32>)
// WIDEN-NEXT: lite.cast({{.*}} -> tensor<3xi8>
// WIDEN-NEXT: lite.maximum(%arg0, %arg0)
func.func @small_integers(%x: tensor<3xi8>) -> (tensor<3xi8>, tensor<3xi8>) {
  %0 = lite.sub(%x, %x) : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>
  %1 = lite.maximum(%x, %x) : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>
  return %0, %1 : tensor<3xi8>, tensor<3xi8>
}

!q = !quant.uniform<i8:f32, 0.5>
// WIDEN-LABEL: @not_widened
// WIDEN-NOT: lite.cast
// WIDEN: return
func.func @not_widened(%q: tensor<3x!q>, %h: tensor<3xf16>, %i: tensor<3xi32>) -> (tensor<3x!q>, tensor<3x!q>, tensor<3xi32>) {
  %quantized = lite.neg(%q) : (tensor<3x!q>) -> tensor<3x!q>
  %depends_on_type = lite.quantize(%h) : (tensor<3xf16>) -> tensor<3x!q>
  %no_wider_kernel = lite.sin(%i) : (tensor<3xi32>) -> tensor<3xi32>
  return %quantized, %depends_on_type, %no_wider_kernel : tensor<3x!q>, tensor<3x!q>, tensor<3xi32>
}

// NARROW-LABEL: @sizes
// NARROW: lite.const dense<[3, 1]> : tensor<2xi64>
// NARROW: lite.floor_div(%arg0, {{.*}}) : (tensor<2xi64>, tensor<i64>)
// NARROW: lite.pow({{.*}}) : (tensor<2xi64>, tensor<i64>)
// NARROW: lite.gather({{.*}}) : (tensor<2xi64>, tensor<i64>)
func.func @sizes(%any: tensor<2xi64>, %i: tensor<i64>) -> (tensor<2xi64>, tensor<2xi64>, tensor<2xi64>, tensor<i64>) {
  %two = lite.const dense<2> : tensor<i64>
  %rows = lite.const dense<[7, 3]> : tensor<2xi64>
  %0 = lite.floor_div(%rows, %two) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %large_operand = lite.floor_div(%any, %two) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %large_result = lite.pow(%rows, %two) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %has_kernel = lite.gather(%rows, %i) : (tensor<2xi64>, tensor<i64>) -> tensor<i64>
  return %0, %large_operand, %large_result, %has_kernel : tensor<2xi64>, tensor<2xi64>, tensor<2xi64>, tensor<i64>
}

// BITS-LABEL: @wide_elements
// BITS: lite.concatenation({{.*}} -> tensor<4xi64>
// BITS-NEXT: lite.bitcast({{.*}} -> tensor<4xcomplex<f32>>
// BITS: lite.add({{.*}} -> tensor<2xi64>
// BITS: lite.maximum(%arg1, %arg1)
// BITS: lite.add(%arg0, %arg0)
// PAIRS-LABEL: @wide_elements
// PAIRS: lite.concatenation(%arg0, %arg0)
// PAIRS: lite.add(%arg1, %arg1)
// PAIRS: lite.add({{.*}} -> tensor<2x2xf32>
// PAIRS: lite.sum(%arg0,
func.func @wide_elements(%z: tensor<2xcomplex<f32>>, %u: tensor<2xui64>) -> (tensor<4xcomplex<f32>>, tensor<2xui64>, tensor<2xui64>, tensor<2xcomplex<f32>>, tensor<complex<f32>>) {
  %0 = lite.concatenation(%z, %z) : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  %1 = lite.add(%u, %u) : (tensor<2xui64>, tensor<2xui64>) -> tensor<2xui64>
  %2 = lite.maximum(%u, %u) : (tensor<2xui64>, tensor<2xui64>) -> tensor<2xui64>
  %3 = lite.add(%z, %z) : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  %last = lite.const dense<-1> : tensor<1xi32>
  %4 = lite.sum(%z, %last) : (tensor<2xcomplex<f32>>, tensor<1xi32>) -> tensor<complex<f32>>
  return %0, %1, %2, %3, %4 : tensor<4xcomplex<f32>>, tensor<2xui64>, tensor<2xui64>, tensor<2xcomplex<f32>>, tensor<complex<f32>>
}

// BITS-LABEL: @unsigned_casts
// BITS: lite.cast({{.*}}) : (tensor<2xi64>) -> tensor<2xi32>
// BITS: lite.cast({{.*}}) : (tensor<2xi32>) -> tensor<2xi64>
// BITS: lite.cast(%arg1) : (tensor<2xf32>) -> tensor<2xui64>
func.func @unsigned_casts(%u: tensor<2xui64>, %f: tensor<2xf32>) -> (tensor<2xui64>, tensor<2xui64>) {
  %0 = lite.cast(%u) : (tensor<2xui64>) -> tensor<2xi32>
  %1 = lite.cast(%0) : (tensor<2xi32>) -> tensor<2xui64>
  %2 = lite.cast(%f) : (tensor<2xf32>) -> tensor<2xui64>
  return %1, %2 : tensor<2xui64>, tensor<2xui64>
}

// POSITIONS-LABEL: @strings
// POSITIONS: lite.gather({{.*}}) : (tensor<6x!lite.string>, tensor<6xi32>)
// POSITIONS: lite.concatenation(%arg0, %arg0)
// POSITIONS: lite.tile(%arg0,
func.func @strings(%s: tensor<2x3x!lite.string>) -> (tensor<3x2x!lite.string>, tensor<4x3x!lite.string>, tensor<2x3x!lite.string>) {
  %order = lite.const dense<[1, 0]> : tensor<2xi32>
  %once = lite.const dense<1> : tensor<2xi32>
  %0 = lite.transpose(%s, %order) : (tensor<2x3x!lite.string>, tensor<2xi32>) -> tensor<3x2x!lite.string>
  %two_sources = lite.concatenation(%s, %s) : (tensor<2x3x!lite.string>, tensor<2x3x!lite.string>) -> tensor<4x3x!lite.string>
  %has_kernel = lite.tile(%s, %once) : (tensor<2x3x!lite.string>, tensor<2xi32>) -> tensor<2x3x!lite.string>
  return %0, %two_sources, %has_kernel : tensor<3x2x!lite.string>, tensor<4x3x!lite.string>, tensor<2x3x!lite.string>
}

// INDICES-LABEL: @indices
// INDICES: lite.transpose({{.*}}) : (tensor<2x2xf32>, tensor<2xi32>)
// INDICES: lite.gather(%arg0, %arg1)
// INDICES: lite.minimum(%arg1,
// INDICES: lite.strided_slice({{.*}}) : (tensor<2x2xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
func.func @indices(%x: tensor<2x2xf32>, %i: tensor<2xi64>) -> (tensor<?x?xf32>, tensor<2x2xf32>, tensor<?x?xf32>) {
  %0 = lite.transpose(%x, %i) : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  %1 = lite.gather(%x, %i) : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<2x2xf32>
  %2 = lite.strided_slice(%x, %i, %i, %i) : (tensor<2x2xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xf32>
  return %0, %1, %2 : tensor<?x?xf32>, tensor<2x2xf32>, tensor<?x?xf32>
}
