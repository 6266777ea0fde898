// RUN: graphkiln-opt --tf-detach-unused %s | FileCheck %s

!t = !tf.edge
!c = !tf.control

// Of four values, the condition reads one, the result another, that one a third, and nothing the last.
// CHECK-LABEL: @main
// CHECK-NOT: "Exp"
// CHECK: "While"(%arg0, %arg0, %arg0, %{{[a-z]+}})
// CHECK-LABEL: private @body
// CHECK-NEXT: "Sin"
// CHECK-NEXT: "AddV2"
// CHECK-NEXT: "Cos"
// CHECK-NEXT: return {{.*}}, %arg3
func.func @main(%x: !t) -> !t {
  %e:2 = tf.node "Exp"(%x) {} : (!t) -> (!t, !c)
  %y:3 = tf.node "While"(%x, %x, %x, %e#0) {cond = @cond, body = @body} : (!t, !t, !t, !t) -> (!t, !t, !c)
  return %y#1 : !t
}
func.func private @cond(%a: !t, %b: !t, %c: !t, %d: !t) -> !t {
  return %a : !t
}
func.func private @body(%a: !t, %b: !t, %c: !t, %d: !t) -> (!t, !t, !t, !t) {
  %0:2 = tf.node "Sin"(%a) {} : (!t) -> (!t, !c)
  %1:2 = tf.node "AddV2"(%b, %c) {} : (!t, !t) -> (!t, !c)
  %2:2 = tf.node "Cos"(%c) {} : (!t) -> (!t, !c)
  %3:2 = tf.node "Mul"(%d, %a) {} : (!t, !t) -> (!t, !c)
  return %0#0, %1#0, %2#0, %3#0 : !t, !t, !t, !t
}
