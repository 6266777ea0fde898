// RUN: graphkiln-opt --pad-explicitly %s | FileCheck %s --check-prefix=PAD
// RUN: graphkiln-opt --gather-windows %s | FileCheck %s --check-prefix=GATHER
// RUN: graphkiln-opt --spread-windows %s | FileCheck %s --check-prefix=SPREAD

!x = tensor<1x1x50000x1xf32>
!q = tensor<1x1x50000x1x!quant.uniform<i8:f32, 0.5>>
!w = tensor<1x1x2x1xf32>
!b = tensor<1xf32>

// PAD-LABEL: @padding
// PAD: lite.padv2(%arg0
// PAD-NOT: same
// PAD: lite.max_pool_2d(%arg0) {{.*}}same
// PAD-NEXT: lite.average_pool_2d(%arg1) {{.*}}same
func.func @padding(%x: !x, %q: !q) -> (!x, !x, !q) {
  %0 = lite.max_pool_2d(%x) [padding = same, filter_width = 70000] : (!x) -> !x
  %1 = lite.max_pool_2d(%x) [padding = same, filter_width = 60000] : (!x) -> !x
  %2 = lite.average_pool_2d(%q) [padding = same, filter_width = 70000] : (!q) -> !q
  return %0, %1, %2 : !x, !x, !q
}

// GATHER-LABEL: @steps
// GATHER: %[[TAPS:.*]] = lite.gather(%arg0
// GATHER-NEXT: lite.conv_2d(%[[TAPS]], %arg1, %arg2) [stride_w = 2]
// GATHER-NEXT: lite.conv_2d(%arg0, %arg1, %arg2) [stride_w = 32767]
func.func @steps(%x: !x, %w: !w, %b: !b) -> (!w, !w) {
  %0 = lite.conv_2d(%x, %w, %b) [stride_w = 32768] : (!x, !w, !b) -> !w
  %1 = lite.conv_2d(%x, %w, %b) [stride_w = 32767] : (!x, !w, !b) -> !w
  return %0, %1 : !w, !w
}

// SPREAD-LABEL: @transposed
// SPREAD: %[[CLOSE:.*]] = lite.transpose_conv({{.*}}) [stride_w = 3]
// SPREAD: lite.gather(%[[CLOSE]]
// SPREAD-NEXT: lite.transpose_conv({{.*}}) [stride_w = 30000]
func.func @transposed(%w: !w, %b: !b) -> (!x, !x) {
  %shape = lite.const dense<[1, 1, 50000, 1]> : tensor<4xi32>
  %0 = lite.transpose_conv(%shape, %w, %w, %b) [stride_w = 40000] : (tensor<4xi32>, !w, !w, !b) -> !x
  %1 = lite.transpose_conv(%shape, %w, %w, %b) [stride_w = 30000] : (tensor<4xi32>, !w, !w, !b) -> !x
  return %0, %1 : !x, !x
}
