// Fused recurrent layers. They update their `lite.variable` operands in place, so none is pure.
include "Base.td"

class Recurrent<string mnemonic, int opcode, int table, string release, string rule>
    : Builtin<mnemonic, opcode, table, release, (ins Many:$inputs), rule, []> {
  let writesAbsent = 1;
  let quantization = "Special";
}

class HybridVersions<int weights, int first> {
  list<When> all = [
    When<"f.isHybrid(" # weights # ")", first, "1.14">,
    When<"f.isHybrid(" # weights # ") && f.option(\"asymmetric_quantize_inputs\")", !add(first, 1), "2.3">];
}

defvar LstmOptions = [ActivationOption, Real<"cell_clip">, Real<"proj_clip">];
// Operands of an LSTM: 0 input; 1-4 input weights and 5-8 recurrent weights, for the input, forget,
// cell and output gates; 9-11 peepholes; 12-15 biases; 16-17 projection; 18 output state;
// 19 cell state; 20-23 layer norm.
defvar LstmOptional = [1, 5, 9, 10, 11, 12, 16, 17, 20, 21, 22, 23];

def UnidirectionalSequenceLstmOp : Recurrent<"unidirectional_sequence_lstm", 44, 71, "1.13.1", "sequenceLstm"> {
  let options = LstmOptions # [Flag<"time_major">, AsymmetricInputs, Flag<"diagonal_recurrent_tensors">];
  let versions = HybridVersions<2, 2>.all # [When<"f.option(\"diagonal_recurrent_tensors\")", 4, "2.12">];
  let optional = LstmOptional;
  let types = "float32 qint8";
}
def LstmOp : Recurrent<"lstm", 16, 14, "1.7", "lstmCell"> {
  let outputs = (outs Many:$outputs);
  let options = LstmOptions # [Choice<"kernel_type", "full basic">, AsymmetricInputs];
  let versions = [When<"f.option(\"kernel_type\")", 2, "1.10">] # HybridVersions<2, 3>.all;
  let optional = LstmOptional;
  let types = "float32 qint8";
}
def BidirectionalSequenceLstmOp : Recurrent<"bidirectional_sequence_lstm", 52, 69, "1.14", "bidirectional"> {
  let outputs = (outs Many:$outputs);
  let options = LstmOptions # [Flag<"merge_outputs">, Flag<"time_major", 1>, AsymmetricInputs];
  let versions = HybridVersions<2, 2>.all;
  let optional = [1, 5, 9, 10, 11, 12, 16, 17, 18, 22, 26, 27, 28, 29, 33, 34] # !range(39, 48);
}

def RnnOp : Recurrent<"rnn", 24, 7, "1.5", "recurrentCell"> {
  let options = [ActivationOption, AsymmetricInputs];
  let versions = HybridVersions<1, 2>.all;
}
def UnidirectionalSequenceRnnOp : Recurrent<"unidirectional_sequence_rnn", 35, 31, "1.14", "recurrentCell"> {
  let options = [Flag<"time_major">, ActivationOption, AsymmetricInputs];
  let versions = HybridVersions<1, 2>.all;
}
def BidirectionalSequenceRnnOp : Recurrent<"bidirectional_sequence_rnn", 46, 70, "1.14", "bidirectional"> {
  let outputs = (outs Many:$outputs);
  let options = [Flag<"time_major">, ActivationOption, Flag<"merge_outputs">, AsymmetricInputs];
  let versions = HybridVersions<1, 2>.all;
  let optional = [9, 10, 11];
}
def SvdfOp : Recurrent<"svdf", 27, 6, "1.5", "recurrentCell"> {
  let options = [Int<"rank">, ActivationOption, AsymmetricInputs];
  let versions = [When<"f.isHybrid(1)", 2, "1.14">, OnInt8<3, "2.2">,
                  When<"f.isHybrid(1) && f.option(\"asymmetric_quantize_inputs\")", 4, "2.3">];
  let optional = [3];
  let types = "float32 qint8";
}
