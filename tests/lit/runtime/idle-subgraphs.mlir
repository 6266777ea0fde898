// RUN: graphkiln-opt --defer-subgraphs %s | FileCheck %s --implicit-check-not=lite.unique

!open = tensor<?xf32>
!fixed = tensor<2xf32>
!flag = tensor<i1>

func.func @main(%c: !flag, %x: !open, %y: !fixed) -> (!open, !open, !open, !open, !fixed, !fixed) {
  %loop:2 = lite.while(%c, %x) [cond = @goes_on, body = @step] : (!flag, !open) -> (!flag, !open)
  %choice = lite.if(%c, %x) [then_branch = @negate, else_branch = @bend] : (!flag, !open) -> !open
  %again = lite.if(%c, %x) [then_branch = @bend, else_branch = @negate] : (!flag, !open) -> !open
  %fence = lite.if(%c, %x) [then_branch = @fenced, else_branch = @fenced] : (!flag, !open) -> !open
  %fixed_loop:2 = lite.while(%c, %y) [cond = @fixed_goes_on, body = @fixed_step] : (!flag, !fixed) -> (!flag, !fixed)
  %fixed_choice = lite.if(%c, %y) [then_branch = @fixed_negate, else_branch = @fixed_bend] : (!flag, !fixed) -> !fixed
  return %loop#1, %choice, %again, %fence, %fixed_loop#1, %fixed_choice : !open, !open, !open, !open, !fixed, !fixed
}

// A condition always runs.
// CHECK-LABEL: func private @goes_on(
func.func private @goes_on(%c: !flag, %x: !open) -> !flag {
  return %c : !flag
}

// CHECK-LABEL: func private @step(
// CHECK-NEXT: %[[ONE_NUMBER:.*]] = lite.const
// CHECK-NEXT: lite.unique(%[[ONE_NUMBER]]) {{.*}} -> (tensor<?xi32>, tensor<1xi32>)
// CHECK-NEXT: lite.logical_not
func.func private @step(%c: !flag, %x: !open) -> (!flag, !open) {
  %next = lite.logical_not(%c) : (!flag) -> !flag
  return %next, %x : !flag, !open
}

// Two ops call each of these branches.
// CHECK-LABEL: func private @negate(
// CHECK: lite.unique
// CHECK-NEXT: lite.neg
func.func private @negate(%x: !open) -> !open {
  %y = lite.neg(%x) : (!open) -> !open
  return %y : !open
}

// CHECK-LABEL: func private @bend(
// CHECK: lite.unique
// CHECK-NEXT: lite.tanh
func.func private @bend(%x: !open) -> !open {
  %y = lite.tanh(%x) : (!open) -> !open
  return %y : !open
}

// CHECK-LABEL: func private @fenced(
func.func private @fenced(%x: !open) -> !open {
  %y = lite.tanh(%x) : (!open) -> !open
  return %y : !open
}

func.func private @fixed_goes_on(%c: !flag, %x: !fixed) -> !flag {
  return %c : !flag
}

// CHECK-LABEL: func private @fixed_step(
func.func private @fixed_step(%c: !flag, %x: !fixed) -> (!flag, !fixed) {
  %next = lite.logical_not(%c) : (!flag) -> !flag
  return %next, %x : !flag, !fixed
}

// CHECK-LABEL: func private @fixed_negate(
func.func private @fixed_negate(%x: !fixed) -> !fixed {
  %y = lite.neg(%x) : (!fixed) -> !fixed
  return %y : !fixed
}

func.func private @fixed_bend(%x: !fixed) -> !fixed {
  %y = lite.tanh(%x) : (!fixed) -> !fixed
  return %y : !fixed
}
