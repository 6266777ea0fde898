// Written by scripts/tf_op_outputs.py. The outputs of ops, as `name:attribute=default type*count
// attribute`, then the ops that have them. A sole output needs no name.
{"",
 "Abort AccumulatorApplyGradient AccumulatorSetGlobalStep Assert AssignAddVariableOp "
 "AssignSubVariableOp AssignVariableOp AssignVariableXlaConcatND BarrierClose "
 "BarrierInsertMany BoostedTreesCreateEnsemble BoostedTreesCreateQuantileStreamResource "
 "BoostedTreesDeserializeEnsemble BoostedTreesQuantileStreamResourceAddSummaries "
 "BoostedTreesQuantileStreamResourceDeserialize BoostedTreesQuantileStreamResourceFlush "
 "BoostedTreesUpdateEnsemble BoostedTreesUpdateEnsembleV2 CloseSummaryWriter "
 "ConfigureTPUEmbedding ConsumeMutexLock ControlTrigger CreateSummaryDbWriter "
 "CreateSummaryFileWriter DatasetToTFRecord DeleteIterator DeleteMemoryCache "
 "DeleteMultiDeviceIterator DeleteRandomSeedGenerator DeleteSeedGenerator DeleteSessionTensor "
 "DeserializeIterator DestroyResourceOp DisableCopyOnRead DistributedSave "
 "DynamicEnqueueTPUEmbeddingArbitraryTensorBatch DynamicEnqueueTPUEmbeddingRaggedTensorBatch "
 "EnqueueTPUEmbeddingArbitraryTensorBatch EnqueueTPUEmbeddingIntegerBatch "
 "EnqueueTPUEmbeddingRaggedTensorBatch EnqueueTPUEmbeddingSparseBatch "
 "EnqueueTPUEmbeddingSparseTensorBatch ExperimentalDatasetToTFRecord "
 "FileSystemSetConfiguration FlushSummaryWriter ImportEvent InfeedEnqueue "
 "InfeedEnqueuePrelinearizedBuffer InfeedEnqueueTuple InitializeTable "
 "InitializeTableFromDataset InitializeTableFromTextFile InitializeTableFromTextFileV2 "
 "InitializeTableV2 LoadTPUEmbeddingADAMParameters LoadTPUEmbeddingAdadeltaParameters "
 "LoadTPUEmbeddingAdagradMomentumParameters LoadTPUEmbeddingAdagradParameters "
 "LoadTPUEmbeddingCenteredRMSPropParameters LoadTPUEmbeddingFTRLParameters "
 "LoadTPUEmbeddingFrequencyEstimatorParameters LoadTPUEmbeddingMDLAdagradLightParameters "
 "LoadTPUEmbeddingMomentumParameters LoadTPUEmbeddingProximalAdagradParameters "
 "LoadTPUEmbeddingProximalYogiParameters LoadTPUEmbeddingRMSPropParameters "
 "LoadTPUEmbeddingStochasticGradientDescentParameters LookupTableImport LookupTableImportV2 "
 "LookupTableInsert LookupTableInsertV2 LookupTableRemoveV2 MakeIterator MapClear MapStage "
 "MergeV2Checkpoints NoOp OrderedMapClear OrderedMapStage OutfeedEnqueue OutfeedEnqueueTuple "
 "PrintV2 QueueClose QueueCloseV2 QueueEnqueue QueueEnqueueMany QueueEnqueueManyV2 "
 "QueueEnqueueV2 ReaderReset ReaderResetV2 ReaderRestoreState ReaderRestoreStateV2 "
 "ResourceAccumulatorApplyGradient ResourceAccumulatorSetGlobalStep ResourceApplyAdaMax "
 "ResourceApplyAdadelta ResourceApplyAdagrad ResourceApplyAdagradDA ResourceApplyAdagradV2 "
 "ResourceApplyAdam ResourceApplyAdamWithAmsgrad ResourceApplyAddSign "
 "ResourceApplyCenteredRMSProp ResourceApplyFtrl ResourceApplyFtrlV2 "
 "ResourceApplyGradientDescent ResourceApplyKerasMomentum ResourceApplyMomentum "
 "ResourceApplyPowerSign ResourceApplyProximalAdagrad ResourceApplyProximalGradientDescent "
 "ResourceApplyRMSProp ResourceScatterAdd ResourceScatterDiv ResourceScatterMax "
 "ResourceScatterMin ResourceScatterMul ResourceScatterNdAdd ResourceScatterNdMax "
 "ResourceScatterNdMin ResourceScatterNdSub ResourceScatterNdUpdate ResourceScatterSub "
 "ResourceScatterUpdate ResourceSparseApplyAdadelta ResourceSparseApplyAdagrad "
 "ResourceSparseApplyAdagradDA ResourceSparseApplyAdagradV2 ResourceSparseApplyCenteredRMSProp"
 " ResourceSparseApplyFtrl ResourceSparseApplyFtrlV2 ResourceSparseApplyKerasMomentum "
 "ResourceSparseApplyMomentum ResourceSparseApplyProximalAdagrad "
 "ResourceSparseApplyProximalGradientDescent ResourceSparseApplyRMSProp "
 "ResourceStridedSliceAssign RngSkip Save SaveDataset SaveSlices SaveV2 SdcaShrinkL1 Send "
 "SendTPUEmbeddingGradients ShutdownDistributedTPU SparseAccumulatorApplyGradient StackClose "
 "StackCloseV2 Stage StageClear StatsAggregatorSetSummaryWriter StoreMinibatchStatisticsInFdo "
 "SyncDevice TPUReplicateMetadata TensorArrayClose TensorArrayCloseV2 TensorArrayCloseV3 "
 "WriteAudioSummary WriteFile WriteGraphSummary WriteHistogramSummary WriteImageSummary "
 "WriteRawProtoSummary WriteScalarSummary WriteSummary"},
{":=bool",
 "All Any ApproximateEqual BoostedTreesCenterBias Equal Greater GreaterEqual InTopK InTopKV2 "
 "IsBoostedTreesEnsembleInitialized IsBoostedTreesQuantileStreamResourceInitialized IsFinite "
 "IsInf IsNan IsTPUEmbeddingInitialized IsVariableInitialized Less LessEqual LogicalAnd "
 "LogicalNot LogicalOr LoopCond NotEqual OptionalHasValue QueueIsClosed QueueIsClosedV2 "
 "RegexFullMatch StaticRegexFullMatch TensorMapHasKey ToBool VarIsInitializedOp"},
{":=complex64", "BatchFFT BatchFFT2D BatchFFT3D BatchIFFT BatchIFFT2D BatchIFFT3D"},
{":=float32",
 "AdjustContrast AudioSpectrogram BoostedTreesAggregateStats BoostedTreesMakeStatsSummary "
 "BoostedTreesPredict CropAndResize CropAndResizeGradBoxes EditDistance ExtractGlimpse "
 "ExtractGlimpseV2 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient "
 "FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel KmeansPlusPlusInitialization "
 "LoadAndRemapMatrix Mfcc ResizeArea ResizeBicubic ResizeBilinear "
 "RetrieveTPUEmbeddingStochasticGradientDescentParameters ScaleAndTranslate SparseMatMul "
 "TPUEmbeddingActivations TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3 "
 "TensorArraySplit TensorArraySplitV2 TensorArraySplitV3 TensorArrayUnpack TensorArrayWrite "
 "TensorArrayWriteV2 TensorArrayWriteV3 XlaSparseCoreSgd "
 "XlaSparseDenseMatmulGradWithSgdAndCsrInput "
 "XlaSparseDenseMatmulGradWithSgdAndStaticBufferSize XlaSparseDenseMatmulWithCsrInput "
 "XlaSparseDenseMatmulWithStaticBufferSize"},
{":=float32*N", "XlaSparseDenseMatmulGradWithCsrInput"},
{":=float32*num_features",
 "BoostedTreesFlushQuantileSummaries BoostedTreesMakeQuantileSummaries "
 "BoostedTreesQuantileStreamResourceGetBucketBoundaries"},
{":=float32*num_outputs", "RecvTPUEmbeddingActivations"},
{":=float64", "DebugNumericSummary Timestamp"},
{":=int32",
 "AccumulatorNumAccumulated BarrierIncompleteSize BarrierReadySize Bucketize DeviceIndex "
 "MapIncompleteSize MapSize NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 "
 "NonMaxSuppressionWithOverlaps OrderedMapIncompleteSize OrderedMapSize QueueSize QueueSizeV2 "
 "Rank ResourceAccumulatorNumAccumulated SetSize SparseMatrixNNZ SparseMatrixOrderingAMD "
 "StageSize StatelessRandomGetAlg StringLength TPUOrdinalSelector TensorArraySize "
 "TensorArraySizeV2 TensorArraySizeV3 TensorListLength TensorMapSize UnicodeScript"},
{":=int32*num_features", "BoostedTreesBucketize"},
{":=int64",
 "AddManySparseToTensorsMap AddSparseToTensorsMap ComputeBatchSize DatasetCardinality "
 "DebugNanCount ExperimentalDatasetCardinality GlobalIterId KMC2ChainInitialization "
 "LookupTableSize LookupTableSizeV2 MultiDeviceIteratorInit ReaderNumRecordsProduced "
 "ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted ReaderNumWorkUnitsCompletedV2 "
 "RegisterDataset RngReadAndSkip SdcaFprint StringToHashBucket StringToHashBucketFast "
 "StringToHashBucketStrong Where"},
{":=resource",
 "AnonymousHashTable AnonymousIterator AnonymousIteratorV3 AnonymousMultiDeviceIteratorV3 "
 "AnonymousMutableDenseHashTable AnonymousMutableHashTable AnonymousMutableHashTableOfTensors "
 "BoostedTreesEnsembleResourceHandleOp BoostedTreesQuantileStreamResourceHandleOp "
 "CollectiveInitializeCommunicator DummyIterationCounter DummyMemoryCache DummySeedGenerator "
 "ExperimentalStatsAggregatorHandle ExperimentalThreadPoolHandle FIFOQueueV2 "
 "FixedLengthRecordReaderV2 GetSessionHandleV2 HashTableV2 IdentityReaderV2 Iterator "
 "IteratorFromStringHandle IteratorFromStringHandleV2 IteratorV2 MultiDeviceIterator "
 "MultiDeviceIteratorFromStringHandle MutableDenseHashTableV2 MutableHashTableOfTensorsV2 "
 "MutableHashTableV2 MutexV2 OneShotIterator PaddingFIFOQueueV2 PriorityQueueV2 "
 "RandomShuffleQueueV2 ResourceConditionalAccumulator StackV2 StatsAggregatorHandle "
 "StatsAggregatorHandleV2 SummaryWriter TFRecordReaderV2 TextLineReaderV2 ThreadPoolHandle "
 "VarHandleOp WholeFileReaderV2"},
{":=string",
 "AsString AudioSummary AudioSummaryV2 Barrier BoostedTreesExampleDebugOutputs "
 "ConditionalAccumulator ConfigureDistributedTPU DatasetToGraph DatasetToGraphV2 DecodeBase64 "
 "DecodeCompressed DecodeJSONExample EncodeBase64 EncodeJpeg EncodeJpegVariableQuality "
 "EncodePng EncodeProto EncodeWav ExperimentalIteratorGetDevice "
 "ExperimentalStatsAggregatorSummary FIFOQueue Fact FakeQueue FixedLengthRecordReader "
 "GetOptions GetSessionHandle HashTable HistogramSummary IdentityReader ImageSummary "
 "IteratorGetDevice IteratorGetModelProto IteratorToStringHandle LMDBReader MatchingFiles "
 "MergeSummary MultiDeviceIteratorToStringHandle MutableDenseHashTable MutableHashTable "
 "MutableHashTableOfTensors PaddingFIFOQueue PriorityQueue RandomShuffleQueue ReadFile "
 "ReaderSerializeState ReaderSerializeStateV2 RecordInput ReduceJoin RegexReplace "
 "RegisterDatasetV2 ScalarSummary SerializeTensor ShardedFilename ShardedFilespec "
 "SparseConditionalAccumulator Stack StaticRegexReplace StatsAggregatorSummary StringFormat "
 "StringJoin StringLower StringStrip StringUpper Substr TFRecordReader TPUCompilationResult "
 "TensorArray TensorArrayGrad TensorArrayGradV2 TensorArrayV2 TensorSummary TensorSummaryV2 "
 "TextLineReader UnicodeEncode UnicodeTranscode UnsortedSegmentJoin WholeFileReader "
 "WorkerHeartbeat"},
{":=uint64", "DatasetFingerprint"},
{":=uint8", "DecodeAndCropJpeg DecodeBmp DecodeGif DecodeJpeg Fingerprint PopulationCount"},
{":=variant",
 "AssertCardinalityDataset AssertNextDataset AssertPrevDataset AutoShardDataset BatchDataset "
 "BatchDatasetV2 BytesProducedStatsDataset CSVDataset CSVDatasetV2 CacheDataset CacheDatasetV2"
 " ChooseFastestBranchDataset ChooseFastestDataset CompositeTensorVariantFromComponents "
 "CompressElement ConcatenateDataset DataServiceDataset DataServiceDatasetV2 "
 "DataServiceDatasetV3 DataServiceDatasetV4 DatasetFromGraph DenseToCSRSparseMatrix "
 "DenseToSparseBatchDataset DirectedInterleaveDataset EmptyTensorList EmptyTensorMap "
 "ExperimentalAssertNextDataset ExperimentalAutoShardDataset "
 "ExperimentalBytesProducedStatsDataset ExperimentalCSVDataset "
 "ExperimentalChooseFastestDataset ExperimentalDenseToSparseBatchDataset "
 "ExperimentalDirectedInterleaveDataset ExperimentalGroupByReducerDataset "
 "ExperimentalGroupByWindowDataset ExperimentalIgnoreErrorsDataset ExperimentalLMDBDataset "
 "ExperimentalLatencyStatsDataset ExperimentalMapAndBatchDataset ExperimentalMapDataset "
 "ExperimentalMatchingFilesDataset ExperimentalMaxIntraOpParallelismDataset "
 "ExperimentalNonSerializableDataset ExperimentalParallelInterleaveDataset "
 "ExperimentalParseExampleDataset ExperimentalPrivateThreadPoolDataset "
 "ExperimentalRandomDataset ExperimentalRebatchDataset ExperimentalScanDataset "
 "ExperimentalSetStatsAggregatorDataset ExperimentalSleepDataset "
 "ExperimentalSlidingWindowDataset ExperimentalSqlDataset ExperimentalTakeWhileDataset "
 "ExperimentalThreadPoolDataset ExperimentalUnbatchDataset ExperimentalUniqueDataset "
 "FilterByLastComponentDataset FilterDataset FinalizeDataset FixedLengthRecordDataset "
 "FixedLengthRecordDatasetV2 FlatMapDataset GeneratorDataset GlobalShuffleDataset "
 "GroupByReducerDataset GroupByWindowDataset IgnoreErrorsDataset IndexFlatMapDataset "
 "InterleaveDataset IteratorGetNextAsOptional LMDBDataset LatencyStatsDataset "
 "LegacyParallelInterleaveDatasetV2 ListDataset ListSnapshotChunksDataset LoadDataset "
 "MapAndBatchDataset MapDataset MatchingFilesDataset MaxIntraOpParallelismDataset ModelDataset"
 " MutexLock NonSerializableDataset OptimizeDataset OptimizeDatasetV2 OptionalFromValue "
 "OptionalNone OptionsDataset PaddedBatchDataset PaddedBatchDatasetV2 ParallelBatchDataset "
 "ParallelFilterDataset ParallelInterleaveDataset ParallelInterleaveDatasetV2 "
 "ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset "
 "ParallelMapDatasetV2 ParseExampleDataset ParseExampleDatasetV2 PrefetchDataset Prelinearize "
 "PrelinearizeTuple PrivateThreadPoolDataset RaggedTensorToVariant RandomDataset "
 "RandomDatasetV2 RangeDataset RebatchDataset RebatchDatasetV2 RepeatDataset RewriteDataset "
 "SamplingDataset SaveDatasetV2 ScanDataset SerializeIterator SetStatsAggregatorDataset "
 "ShardDataset ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2 ShuffleDataset "
 "ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset SleepDataset SlidingWindowDataset "
 "SnapshotChunkDataset SnapshotDataset SnapshotDatasetReader SnapshotDatasetV2 "
 "SnapshotNestedDatasetReader SparseMatrixAdd SparseMatrixMul SparseMatrixSoftmax "
 "SparseMatrixSoftmaxGrad SparseMatrixSparseCholesky SparseMatrixSparseMatMul "
 "SparseMatrixTranspose SparseMatrixZeros SparseTensorSliceDataset "
 "SparseTensorToCSRSparseMatrix SqlDataset TFRecordDataset TFRecordDatasetV2 TakeDataset "
 "TakeWhileDataset TensorDataset TensorListConcatLists TensorListFromTensor TensorListPushBack"
 " TensorListPushBackBatch TensorListReserve TensorListResize TensorListScatter "
 "TensorListScatterIntoExistingList TensorListScatterV2 TensorListSetItem TensorListSplit "
 "TensorMapErase TensorMapInsert TensorSliceDataset TextLineDataset ThreadPoolDataset "
 "UnbatchDataset UniqueDataset UnwrapDatasetVariant WeightedFlatMapDataset WindowDataset "
 "WindowOp WrapDatasetVariant ZipDataset"},
{":DstT", "Cast"},
{":OUT_TYPE", "DecodeCSV"},
{":S", "CudnnRNNParamsSize"},
{":T",
 "Abs AccumulateNV2 Acos Acosh Add AddN AddV2 AllToAll ApplyAdaMax ApplyAdadelta ApplyAdagrad "
 "ApplyAdagradDA ApplyAdagradV2 ApplyAdam ApplyAddSign ApplyCenteredRMSProp ApplyFtrl "
 "ApplyFtrlV2 ApplyGradientDescent ApplyMomentum ApplyPowerSign ApplyProximalAdagrad "
 "ApplyProximalGradientDescent ApplyRMSProp Asin Asinh Assign AssignAdd AssignSub Atan Atan2 "
 "Atanh AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad BandedTriangularSolve BatchCholesky "
 "BatchCholeskyGrad BatchMatMul BatchMatMulV2 BatchMatrixBandPart BatchMatrixDeterminant "
 "BatchMatrixDiag BatchMatrixDiagPart BatchMatrixInverse BatchMatrixSetDiag BatchMatrixSolve "
 "BatchMatrixSolveLs BatchMatrixTriangularSolve BatchNormWithGlobalNormalization "
 "BatchSelfAdjointEig BatchToSpace BatchToSpaceND BesselI0 BesselI0e BesselI1 BesselI1e "
 "BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Betainc BiasAdd "
 "BiasAddGrad BiasAddV1 Bincount BitwiseAnd BitwiseOr BitwiseXor BroadcastTo Ceil "
 "CheckNumerics CheckNumericsV2 CheckPinned Cholesky CholeskyGrad ClipByValue "
 "CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastRecv CollectiveBcastRecvV2 "
 "CollectiveBcastSend CollectiveBcastSendV2 CollectiveGather CollectiveGatherV2 "
 "CollectivePermute CollectiveReduce CollectiveReduceScatterV2 CollectiveReduceV2 "
 "CollectiveReduceV3 Concat ConcatV2 ConjugateTranspose Conv Conv2D Conv2DBackpropFilter "
 "Conv2DBackpropFilterV2 Conv2DBackpropInput Conv2DBackpropInputV2 Conv3D Conv3DBackpropFilter"
 " Conv3DBackpropFilterV2 Conv3DBackpropInput Conv3DBackpropInputV2 Copy CopyHost Cos Cosh "
 "CountUpTo CropAndResizeGradImage Cross CrossReplicaSum CudnnRNNCanonicalToParams "
 "CudnnRNNCanonicalToParamsV2 Cumprod Cumsum CumulativeLogsumexp Dawsn DebugGradientIdentity "
 "DebugGradientRefIdentity DebugIdentity DebugIdentityV2 DebugIdentityV3 DeepCopy "
 "DenseBincount DepthToSpace DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter "
 "DepthwiseConv2dNativeBackpropInput DestroyTemporaryVariable Diag DiagPart Digamma Dilation2D"
 " Dilation2DBackpropFilter Dilation2DBackpropInput Div DivNoNan DynamicStitch Einsum Elu "
 "EluGrad EnsureShape Enter Erf Erfc Erfinv EuclideanNorm Exit Exp ExpandDims Expint Expm1 "
 "ExtractImagePatches ExtractVolumePatches Fill Floor FloorDiv FloorMod For "
 "FractionalAvgPoolGrad FractionalMaxPoolGrad FresnelCos FresnelSin FusedPadConv2D "
 "FusedResizeAndPadConv2D GuaranteeConst Identity IdentityN Igamma IgammaGradA Igammac "
 "InplaceAdd InplaceSub InplaceUpdate Inv InvGrad Invert L2Loss LeftShift Lgamma LinSpace Log "
 "Log1p LogSoftmax MatMul MatrixBandPart MatrixDeterminant MatrixDiag MatrixDiagPart "
 "MatrixDiagPartV2 MatrixDiagPartV3 MatrixDiagV2 MatrixDiagV3 MatrixExponential MatrixInverse "
 "MatrixLogarithm MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 MatrixSolve MatrixSolveLs "
 "MatrixSquareRoot MatrixTriangularSolve Max MaxPool3D MaxPool3DGradGrad MaxPoolGradGrad "
 "MaxPoolGradGradV2 MaxPoolGradGradWithArgmax MaxPoolGradWithArgmax Maximum Mean Min Minimum "
 "MirrorPad MirrorPadGrad Mod Mul MulNoNan NcclAllReduce NcclBroadcast NcclReduce Ndtri Neg "
 "NextIteration NthElement OneHot OnesLike Pack Pad PadV2 ParallelConcat ParallelDynamicStitch"
 " Polygamma Pow PreventGradient Print Prod QuantizeAndDequantize QuantizeAndDequantizeV2 "
 "QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 RaggedBincount RaggedTensorToTensor "
 "RandomCrop RandomGamma RandomGammaGrad RandomShuffle RealDiv Reciprocal ReciprocalGrad "
 "RefEnter RefExit RefIdentity RefNextIteration RefSelect Relu Relu6 Relu6Grad ReluGrad "
 "Reshape ResizeBicubicGrad ResizeBilinearGrad ResizeNearestNeighbor ResizeNearestNeighborGrad"
 " ResourceCountUpTo Reverse ReverseSequence ReverseV2 RightShift Rint Roll Round Rsqrt "
 "RsqrtGrad ScaleAndTranslateGrad ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul "
 "ScatterNd ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdNonAliasingAdd ScatterNdSub "
 "ScatterNdUpdate ScatterSub ScatterUpdate SegmentMax SegmentMaxV2 SegmentMean SegmentMin "
 "SegmentMinV2 SegmentProd SegmentProdV2 SegmentSum SegmentSumV2 Select SelectV2 "
 "SelfAdjointEig Selu SeluGrad Sigmoid SigmoidGrad Sign Sin Sinh Slice Snapshot Softmax "
 "Softplus SoftplusGrad Softsign SoftsignGrad SpaceToBatch SpaceToBatchND SpaceToDepth "
 "SparseApplyAdadelta SparseApplyAdagrad SparseApplyAdagradDA SparseApplyAdagradV2 "
 "SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2 SparseApplyMomentum "
 "SparseApplyProximalAdagrad SparseApplyProximalGradientDescent SparseApplyRMSProp "
 "SparseBincount SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul "
 "SparseMatrixMatMul SparseReduceMax SparseReduceSum SparseSegmentMean SparseSegmentMeanGrad "
 "SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNGrad "
 "SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumGrad "
 "SparseSegmentSumWithNumSegments SparseSliceGrad SparseSoftmax SparseTensorDenseAdd "
 "SparseTensorDenseMatMul SparseToDense Spence Sqrt SqrtGrad Square SquaredDifference Squeeze "
 "StackPush StackPushV2 StatelessShuffle StatelessWhile StopGradient StridedSlice "
 "StridedSliceAssign StridedSliceGrad Sub Sum TPUAnnotateTensorsWithDynamicShape "
 "TPUCopyWithDynamicShape TPUPartitionedInput TPUPartitionedInputV2 TPUReplicatedInput Tan "
 "Tanh TanhGrad TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub "
 "TensorScatterUpdate TensorStridedSliceUpdate Tile TileGrad Transpose TridiagonalMatMul "
 "TridiagonalSolve TruncateDiv TruncateMod Unbatch UnbatchGrad UniformQuantizedAdd "
 "UniformQuantizedClipByValue UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd "
 "UnsortedSegmentSum While Xdivy XlaConcatND Xlog1py Xlogy ZerosLike Zeta"},
{":T*N", "ReadVariableXlaSplitND XlaSplitND"},
{":T*num", "Unpack"},
{":T*num_partitions", "DynamicPartition"},
{":T*num_replicas", "TPUReplicatedOutput"},
{":T*num_split", "Split SplitV"},
{":T*num_splits", "TPUPartitionedOutput TPUPartitionedOutputV2"},
{":T=complex64", "Conj"},
{":T=float32",
 "AdjustContrastv2 AdjustHue AdjustSaturation DrawBoundingBoxes DrawBoundingBoxesV2 HSVToRGB "
 "LRN LRNGrad LeakyRelu LeakyReluGrad MaxPool MaxPool3DGrad MaxPoolGrad MaxPoolGradV2 "
 "MaxPoolV2 NextAfter RGBToHSV"},
{":T=int32", "BroadcastArgs DataFormatDimMap DataFormatVecPermute InvertPermutation"},
{":Tcomplex=complex64",
 "FFT FFT2D FFT3D FFTND IFFT IFFT2D IFFT3D IFFTND RFFT RFFT2D RFFT3D RFFTND"},
{":Tcomponents", "CompositeTensorVariantToComponents"},
{":Tidx=int32", "Range UnravelIndex"},
{":Tout",
 "BatchFunction BatchMatMulV3 Case EagerPyFunc If LookupTableFind LookupTableFindV2 "
 "PartitionedCall PyFunc PyFuncStateless RandomUniformInt RemoteCall StatefulPartitionedCall "
 "StatelessCase StatelessIf SymbolicGradient TPUPartitionedCall UniformDequantize "
 "UniformQuantize UniformQuantizedConvolution UniformQuantizedConvolutionHybrid "
 "UniformQuantizedDot UniformQuantizedDotHybrid UniformRequantize"},
{":Tout=complex64", "Complex"},
{":Tout=float32", "Angle ComplexAbs Imag Real"},
{":Toutput", "QuantizedMatMulWithBiasAndDequantize"},
{":Tparams", "Gather GatherNd GatherV2"},
{":Treal=float32", "IRFFT IRFFT2D IRFFT3D IRFFTND"},
{":Tvalues", "RaggedTensorToVariantGradient"},
{":component_types",
 "QueueDequeue QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2 "
 "QueueDequeueV2"},
{":dt", "Restore RestoreSlice"},
{":dtype",
 "AccumulatorTakeGradient Const Empty FakeParam GetSessionTensor ImageProjectiveTransformV2 "
 "ImageProjectiveTransformV3 ImmutableConst InfeedDequeue OutfeedDequeue OutfeedDequeueV2 "
 "ParameterizedTruncatedNormal Placeholder PlaceholderV2 PlaceholderWithDefault "
 "RandomIndexShuffle RandomPoisson RandomStandardNormal RandomUniform ReadVariableOp "
 "ResourceAccumulatorTakeGradient ResourceGather ResourceGatherNd "
 "StatelessParameterizedTruncatedNormal StatelessRandomGammaV2 StatelessRandomGammaV3 "
 "StatelessRandomPoisson StatelessRandomUniformInt StatelessRandomUniformIntV2 "
 "TemporaryVariable TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3 TensorArrayPack "
 "TensorArrayRead TensorArrayReadV2 TensorArrayReadV3 TruncatedNormal Variable VariableV2"},
{":dtype=float32",
 "Dequantize SobolSample StatefulStandardNormal StatefulStandardNormalV2 "
 "StatefulTruncatedNormal StatefulUniform StatelessRandomNormal StatelessRandomNormalV2 "
 "StatelessRandomUniform StatelessRandomUniformV2 StatelessTruncatedNormal "
 "StatelessTruncatedNormalV2"},
{":dtype=int32", "HistogramFixedWidth"},
{":dtype=int64",
 "NonDeterministicInts RandomPoissonV2 StatefulRandomBinomial StatefulUniformInt "
 "StatelessRandomBinomial"},
{":dtype=uint64",
 "StatefulUniformFullInt StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2"},
{":dtype=uint8", "DecodeImage DecodePng"},
{":dtypes",
 "InfeedDequeueTuple MapPeek MapUnstage OrderedMapPeek OrderedMapUnstage OutfeedDequeueTuple "
 "OutfeedDequeueTupleV2 RestoreV2 StagePeek Unstage"},
{":elem_type", "StackPop StackPopV2"},
{":element_dtype", "TensorListGather TensorListGetItem TensorListStack"},
{":key_dtype", "TensorMapStackKeys"},
{":out_type", "DecodePaddedRaw DecodeRaw ParseTensor"},
{":out_type=float32", "StringToNumber"},
{":out_type=int32", "LowerBound Shape Size UpperBound VariableShape"},
{":out_type=int32*N", "ShapeN"},
{":out_type=string", "SerializeManySparse SerializeSparse"},
{":output_dtype=float32", "DebugNumericSummaryV2"},
{":output_dtype=int64", "Multinomial StatelessMultinomial"},
{":output_type=int32", "ExtractJpegShape"},
{":output_type=int64", "ArgMax ArgMin"},
{":output_types",
 "DatasetToSingleElement GetElementAtIndex IteratorGetNext IteratorGetNextSync MapDefun "
 "MultiDeviceIteratorGetNextFromShard OptionalGetValue ReduceDataset UncompressElement"},
{":shape_type", "TensorListElementShape"},
{":shape_type=int32*N", "ConcatOffset"},
{":tensor_type", "Recv"},
{":type", "Bitcast CSRSparseMatrixToDense"},
{":value_dtype", "TensorMapLookup"},
{"a_val_grad:T b_val_grad:T", "SparseAddGrad"},
{"activations:=float32 row_pointers:=int32 sorted_embedding_ids:=int32 "
 "sorted_sample_ids:=int32 sorted_gains:=float32",
 "XlaSparseDenseMatmul"},
{"activations:out_type=quint8 min_activations:=float32 max_activations:=float32",
 "QuantizedRelu QuantizedRelu6 QuantizedReluX"},
{"audio:=float32 sample_rate:=int32", "DecodeWav"},
{"backprops_wrt_input:=float32 backprop_wrt_min:=float32 backprop_wrt_max:=float32",
 "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient"},
{"batched_tensors:T batch_index:=int64 id:=int64", "Batch"},
{"begin:T size:T bboxes:=float32",
 "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox"},
{"context_sparse_indices:=int64*Ncontext_sparse context_sparse_values:context_sparse_types "
 "context_sparse_shapes:=int64*Ncontext_sparse context_dense_values:Tcontext_dense "
 "context_ragged_values:context_ragged_value_types "
 "context_ragged_row_splits:context_ragged_split_types "
 "feature_list_sparse_indices:=int64*Nfeature_list_sparse "
 "feature_list_sparse_values:feature_list_sparse_types "
 "feature_list_sparse_shapes:=int64*Nfeature_list_sparse "
 "feature_list_dense_values:feature_list_dense_types "
 "feature_list_dense_lengths:=int64*Nfeature_list_dense "
 "feature_list_ragged_values:feature_list_ragged_value_types "
 "feature_list_ragged_outer_splits:feature_list_ragged_split_types "
 "feature_list_ragged_inner_splits:feature_list_ragged_split_types",
 "ParseSequenceExampleV2"},
{"context_sparse_indices:=int64*Ncontext_sparse context_sparse_values:context_sparse_types "
 "context_sparse_shapes:=int64*Ncontext_sparse context_dense_values:Tcontext_dense "
 "feature_list_sparse_indices:=int64*Nfeature_list_sparse "
 "feature_list_sparse_values:feature_list_sparse_types "
 "feature_list_sparse_shapes:=int64*Nfeature_list_sparse "
 "feature_list_dense_values:feature_list_dense_types",
 "ParseSingleSequenceExample"},
{"context_sparse_indices:=int64*Ncontext_sparse context_sparse_values:context_sparse_types "
 "context_sparse_shapes:=int64*Ncontext_sparse context_dense_values:Tcontext_dense "
 "feature_list_sparse_indices:=int64*Nfeature_list_sparse "
 "feature_list_sparse_values:feature_list_sparse_types "
 "feature_list_sparse_shapes:=int64*Nfeature_list_sparse "
 "feature_list_dense_values:feature_list_dense_types "
 "feature_list_dense_lengths:=int64*Nfeature_list_dense",
 "ParseSequenceExample"},
{"cs_prev_grad:T dicfo:T wci_grad:T wcf_grad:T wco_grad:T", "LSTMBlockCellGrad"},
{"d_values:T d_default_value:T", "RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad"},
{"d_x:T d_h_prev:T d_c_bar:T d_r_bar_u_bar:T", "GRUBlockCellGrad"},
{"decoded_indices:=int64 decoded_values:=int64 decoded_shape:=int64 log_probability:T=float32",
 "CTCGreedyDecoder"},
{"decoded_indices:=int64*top_paths decoded_values:=int64*top_paths "
 "decoded_shape:=int64*top_paths log_probability:T=float32",
 "CTCBeamSearchDecoder"},
{"dx:T dm:T dv:T db:T dg:T", "BatchNormWithGlobalNormalizationGrad"},
{"e:T v:T", "BatchSelfAdjointEigV2 SelfAdjointEigV2"},
{"e:Tout v:Tout", "Eig"},
{"grad_handle:=resource flow_out:=float32", "TensorArrayGradV3 TensorArrayGradWithShape"},
{"group_size:=int32 group_key:=int32", "CollectiveAssignGroupV2"},
{"handle:=resource deleter:=variant",
 "AnonymousIteratorV2 AnonymousMemoryCache AnonymousMultiDeviceIterator "
 "AnonymousRandomSeedGenerator AnonymousSeedGenerator"},
{"handle:=resource flow:=float32", "TensorArrayV3"},
{"i:T cs:T f:T o:T ci:T co:T h:T", "BlockLSTM BlockLSTMV2 LSTMBlockCell"},
{"indices:=int32 ids:=int64 weights:=float32", "ComputeAccidentalHits"},
{"indices:=int64 keys:=string values:component_types", "BarrierTakeMany"},
{"indices:=int64 values:=string shape:=int64", "StringSplit StringSplitV2"},
{"indices:=int64 values:dtype shape:=int64", "SparseAccumulatorTakeGradient"},
{"indices:=int64 values:type dense_shape:=int64", "CSRSparseMatrixToSparseTensor"},
{"input_backprop:T input_h_backprop:T input_c_backprop:T params_backprop:T",
 "CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3"},
{"input_backprop:T input_min_backprop:T input_max_backprop:T", "QuantizeAndDequantizeV4Grad"},
{"key:=int64 values:dtypes", "MapUnstageNoKey OrderedMapUnstageNoKey"},
{"key:=string value:=string", "ReaderRead ReaderReadV2"},
{"key:=uint64 counter:=uint64", "StatelessRandomGetKeyCounter"},
{"key:=uint64 counter:=uint64 alg:=int32", "StatelessRandomGetKeyCounterAlg"},
{"keys:=string values:=string", "ReaderReadUpTo ReaderReadUpToV2"},
{"keys:Tkeys values:Tvalues", "LookupTableExport LookupTableExportV2"},
{"loss:=float32 gradient:=float32", "CTCLossV2"},
{"loss:T backprop:T", "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"},
{"loss:T=float32 gradient:T=float32", "CTCLoss"},
{"lu:T p:output_idx_type=int32", "Lu"},
{"max_ids_per_sparse_core:=int32 max_unique_ids_per_sparse_core:=int32",
 "GetStatsFromListOfSparseCoreCooTensors"},
{"nearest_center_indices:=int64 nearest_center_distances:=float32", "NearestNeighbors"},
{"ngrams:=string ngrams_splits:Tsplits=int64", "StringNGrams"},
{"nmsed_boxes:=float32 nmsed_scores:=float32 nmsed_classes:=float32 valid_detections:=int32",
 "CombinedNonMaxSuppression"},
{"node_ids:=int32 gains:=float32 feature_dimensions:=int32 thresholds:=int32 "
 "left_node_contribs:=float32 right_node_contribs:=float32 "
 "split_with_default_directions:=string",
 "BoostedTreesCalculateBestFeatureSplit BoostedTreesSparseCalculateBestFeatureSplit"},
{"node_ids:=int32 gains:=float32 feature_ids:=int32 feature_dimensions:=int32 "
 "thresholds:=int32 left_node_contribs:=float32 right_node_contribs:=float32 "
 "split_with_default_directions:=string",
 "BoostedTreesCalculateBestFeatureSplitV2"},
{"node_ids_list:=int32*num_features gains_list:=float32*num_features "
 "thresholds_list:=int32*num_features left_node_contribs_list:=float32*num_features "
 "right_node_contribs_list:=float32*num_features",
 "BoostedTreesCalculateBestGainsPerFeature"},
{"out:T idx:out_idx=int32", "ListDiff"},
{"out:Toutput=qint32 min_out:=float32 max_out:=float32",
 "QuantizedMatMul QuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu"},
{"out:Toutput=quint8 min_out:=float32 max_out:=float32",
 "QuantizedMatMulWithBiasAndReluAndRequantize QuantizedMatMulWithBiasAndRequantize"},
{"out_example_state_data:=float32 out_delta_sparse_weights:=float32*num_sparse_features "
 "out_delta_dense_weights:=float32*num_dense_features",
 "SdcaOptimizer SdcaOptimizerV2"},
{"output:T argmax:Targmax=int64", "MaxPoolWithArgmax"},
{"output:T min_output:=float32 max_output:=float32", "QuantizedAvgPool QuantizedMaxPool"},
{"output:T output_h:T output_c:T reserve_space:T", "CudnnRNN"},
{"output:T output_h:T output_c:T reserve_space:T host_reserved:=int8", "CudnnRNNV2 CudnnRNNV3"},
{"output:T output_min:=float32 output_max:=float32",
 "QuantizeV2 QuantizedConcat QuantizedReshape"},
{"output:T row_pooling_sequence:=int64 col_pooling_sequence:=int64",
 "FractionalAvgPool FractionalMaxPool"},
{"output:T sorted_unique_indices:Tidx=int32",
 "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2"},
{"output:T value_index:=int32", "Merge RefMerge"},
{"output:out_type min_out:=float32 max_out:=float32", "QuantizedBiasAdd"},
{"output:out_type output_min:=float32 output_max:=float32",
 "QuantizeDownAndShrinkRange Requantize"},
{"output:out_type=qint32 min_output:=float32 max_output:=float32",
 "QuantizedConv2D QuantizedConv2DAndRelu QuantizedConv2DPerChannel QuantizedConv2DWithBias "
 "QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu QuantizedDepthwiseConv2D "
 "QuantizedDepthwiseConv2DWithBias QuantizedDepthwiseConv2DWithBiasAndRelu"},
{"output:out_type=qint8 min_output:=float32 max_output:=float32",
 "QuantizedConv2DAndRequantize QuantizedConv2DWithBiasAndRequantize"},
{"output:out_type=quint8 min_output:=float32 max_output:=float32",
 "QuantizedConv2DAndReluAndRequantize QuantizedConv2DWithBiasAndReluAndRequantize "
 "QuantizedConv2DWithBiasSignedSumAndReluAndRequantize "
 "QuantizedConv2DWithBiasSumAndReluAndRequantize "
 "QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize"},
{"output:out_type=quint8 output_min:=float32 output_max:=float32", "RequantizePerChannel"},
{"output:output_dtype=float32 segments:=int32", "IsotonicRegression"},
{"output_false:T output_true:T", "RefSwitch Switch"},
{"output_handle:=variant tensor:element_dtype", "TensorListPopBack"},
{"output_indices:=int64 output_shape:=int64", "SparseReshape"},
{"output_indices:=int64 output_values:=int64 output_shape:=int64", "SparseCrossHashed"},
{"output_indices:=int64 output_values:=string output_shape:=int64", "SparseCrossV2"},
{"output_indices:=int64 output_values:T", "SparseReorder SparseSparseMaximum SparseSparseMinimum"},
{"output_indices:=int64 output_values:T empty_row_indicator:=bool reverse_index_map:=int64",
 "SparseFillEmptyRows"},
{"output_indices:=int64 output_values:T output_shape:=int64",
 "SparseConcat SparseReduceMaxSparse SparseReduceSumSparse SparseSlice"},
{"output_indices:=int64 output_values:out_type output_shape:=int64", "SparseCross"},
{"output_indices:=int64 output_values:output_type output_dense_shape:=int64",
 "DenseCountSparseOutput RaggedCountSparseOutput SparseCountSparseOutput"},
{"output_indices:=int64*num_split output_values:T*num_split output_shape:=int64*num_split",
 "SparseSplit"},
{"output_min:=float32 output_max:=float32", "RequantizationRange RequantizationRangePerChannel"},
{"output_nested_splits:Tsplits=int64*OUTPUT_RAGGED_RANK output_dense_values:Tvalues",
 "RaggedGather"},
{"output_nested_splits:Tsplits=int64*output_ragged_rank output_dense_values:Tvalues",
 "RaggedTensorFromVariant"},
{"output_value_rowids:=int64 output_values:T empty_row_indicator:=bool "
 "reverse_index_map:=int64",
 "RaggedFillEmptyRows"},
{"output_values:out_values_type output_row_splits:out_row_splits_type", "RaggedCross"},
{"parameters:=float32 accumulators:=float32",
 "RetrieveTPUEmbeddingAdagradParameters RetrieveTPUEmbeddingProximalAdagradParameters"},
{"parameters:=float32 accumulators:=float32 linears:=float32",
 "RetrieveTPUEmbeddingFTRLParameters"},
{"parameters:=float32 accumulators:=float32 momenta:=float32",
 "RetrieveTPUEmbeddingAdagradMomentumParameters"},
{"parameters:=float32 accumulators:=float32 updates:=float32",
 "RetrieveTPUEmbeddingAdadeltaParameters"},
{"parameters:=float32 accumulators:=float32 weights:=float32 benefits:=float32",
 "RetrieveTPUEmbeddingMDLAdagradLightParameters"},
{"parameters:=float32 last_hit_step:=float32", "RetrieveTPUEmbeddingFrequencyEstimatorParameters"},
{"parameters:=float32 momenta:=float32", "RetrieveTPUEmbeddingMomentumParameters"},
{"parameters:=float32 momenta:=float32 velocities:=float32", "RetrieveTPUEmbeddingADAMParameters"},
{"parameters:=float32 ms:=float32 mom:=float32", "RetrieveTPUEmbeddingRMSPropParameters"},
{"parameters:=float32 ms:=float32 mom:=float32 mg:=float32",
 "RetrieveTPUEmbeddingCenteredRMSPropParameters"},
{"parameters:=float32 v:=float32 m:=float32", "RetrieveTPUEmbeddingProximalYogiParameters"},
{"partial_logits:=float32 tree_ids:=int32 node_ids:=int32", "BoostedTreesTrainingPredict"},
{"q:T r:T", "Qr"},
{"r0:T=int32 r1:T=int32", "BroadcastGradientArgs"},
{"r:T u:T c:T h:T", "GRUBlockCell"},
{"remapping:=int64 num_present:=int32", "GenerateVocabRemapping"},
{"resized_images:T out_min:=float32 out_max:=float32", "QuantizedResizeBilinear"},
{"result:out_type result_min:=float32 result_max:=float32",
 "QuantizedBatchNormWithGlobalNormalization"},
{"result_indices:=int64 result_values:T result_shape:=int64",
 "DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation"},
{"rois:=float32 roi_probabilities:=float32", "GenerateBoundingBoxProposals"},
{"row_ids:=int32 col_ids:=int32 gains:=float32", "ConvertToCooTensor"},
{"row_ids_list:=int32*num_sc_per_chip col_ids_list:=int32*num_sc_per_chip "
 "gains_list:=float32*num_sc_per_chip",
 "ConvertToListOfSparseCoreCooTensors"},
{"row_pointers:=int32 sorted_sample_ids:=int32 sorted_token_ids:=int32 sorted_gains:=float32 "
 "row_pointers_unpadded_size:=int32 ids_unpadded_size:=int32 "
 "num_minibatches_per_physical_sparse_core:=int32",
 "GetMinibatchesInCsrWithPhysicalReplica"},
{"row_pointers:=int32 sorted_sample_ids:=int32 sorted_token_ids:=int32 sorted_gains:=float32 "
 "row_pointers_unpadded_size:=int32 ids_unpadded_size:=int32 num_minibatches_per_sc:=int32",
 "ConvertToSparseCoreCsrWrappedCooTensor"},
{"row_ptrs:=int32 col_inds:=int32 values:type", "CSRSparseMatrixComponents"},
{"row_splits:Tsplits=int64 char_values:=int32", "UnicodeDecode"},
{"row_splits:Tsplits=int64 char_values:=int32 char_to_byte_starts:=int64",
 "UnicodeDecodeWithOffsets"},
{"rt_nested_splits:Tsplits=int64 rt_dense_values:T=int32", "RaggedRange"},
{"s:T u:T v:T", "BatchSvd Svd"},
{"sampled_candidates:=int64 true_expected_count:=float32 sampled_expected_count:=float32",
 "AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler "
 "LogUniformCandidateSampler ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler"},
{"selected_indices:=int32 selected_scores:T=float32 valid_outputs:=int32", "NonMaxSuppressionV5"},
{"selected_indices:=int32 valid_outputs:=int32", "NonMaxSuppressionV4"},
{"sign:T log_abs_determinant:T", "LogMatrixDeterminant"},
{"sizes:=int32 values:output_types", "DecodeProtoV2"},
{"sorted_row_ids:=int32 sorted_col_ids:=int32 sorted_gains:=float32 id_counts:=int32",
 "SortListOfSparseCoreCooTensors"},
{"sorted_row_ids:=int32 sorted_col_ids:=int32 sorted_gains:=float32 splits:=int64 "
 "id_counts:=int32 max_ids:=int32 max_uniques:=int32",
 "GetMinibatchSplitsWithPhysicalReplica"},
{"sparse_indices:=int64 sparse_values:T sparse_dense_shape:=int64", "RaggedTensorToSparse"},
{"sparse_indices:=int64 sparse_values:dtype sparse_shape:=int64",
 "DeserializeManySparse DeserializeSparse TakeManySparseFromTensorsMap"},
{"sparse_indices:=int64*Nsparse sparse_values:sparse_types sparse_shapes:=int64*Nsparse "
 "dense_values:Tdense",
 "ParseExample"},
{"sparse_indices:=int64*num_sparse sparse_values:sparse_types sparse_shapes:=int64*num_sparse "
 "dense_values:Tdense",
 "ParseSingleExample"},
{"sparse_indices:=int64*num_sparse sparse_values:sparse_types sparse_shapes:=int64*num_sparse "
 "dense_values:Tdense ragged_values:ragged_value_types ragged_row_splits:ragged_split_types",
 "ParseExampleV2"},
{"stamp_token:=int64 num_trees:=int32 num_finalized_trees:=int32 num_attempted_layers:=int32 "
 "last_layer_nodes_range:=int32",
 "BoostedTreesGetEnsembleStates"},
{"stamp_token:=int64 tree_ensemble_serialized:=string", "BoostedTreesSerializeEnsemble"},
{"stats_summary_indices:=int32 stats_summary_values:=float32 stats_summary_shape:=int32",
 "BoostedTreesSparseAggregateStats"},
{"sum_indices:=int64 sum_values:T sum_shape:=int64", "SparseAdd"},
{"tensor:element_dtype lengths:=int64", "TensorListConcat TensorListConcatV2"},
{"updated_embedding_table:=float32 updated_accumulator:=float32",
 "XlaSparseCoreAdagrad XlaSparseDenseMatmulGradWithAdagradAndCsrInput "
 "XlaSparseDenseMatmulGradWithAdagradAndStaticBufferSize"},
{"updated_embedding_table:=float32 updated_accumulator:=float32 updated_linear:=float32",
 "XlaSparseCoreFtrl XlaSparseDenseMatmulGradWithFtrlAndCsrInput "
 "XlaSparseDenseMatmulGradWithFtrlAndStaticBufferSize"},
{"updated_embedding_table:=float32 updated_accumulator:=float32 updated_momenta:=float32",
 "XlaSparseDenseMatmulGradWithAdagradMomentumAndCsrInput "
 "XlaSparseDenseMatmulGradWithAdagradMomentumAndStaticBufferSize"},
{"updated_embedding_table:=float32 updated_accumulator:=float32 updated_momentum:=float32",
 "XlaSparseCoreAdagradMomentum"},
{"updated_embedding_table:=float32 updated_momenta:=float32 updated_velocity:=float32",
 "XlaSparseDenseMatmulGradWithAdamAndCsrInput "
 "XlaSparseDenseMatmulGradWithAdamAndStaticBufferSize"},
{"updated_embedding_table:=float32 updated_velocity:=float32 updated_momentum:=float32",
 "XlaSparseCoreAdam"},
{"value:dtype lengths:=int64", "TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3"},
{"values:T indices:=int32", "ApproxTopK TopK"},
{"values:T indices:index_type=int32", "TopKV2"},
{"weights:T*num_params biases:T*num_params", "CudnnRNNParamsToCanonical"},
{"weights:T*num_params_weights biases:T*num_params_biases", "CudnnRNNParamsToCanonicalV2"},
{"x_backprop:T scale_backprop:T offset_backprop:T reserve_space_3:T reserve_space_4:T",
 "FusedBatchNormGrad"},
{"x_backprop:T scale_backprop:U offset_backprop:U reserve_space_3:U reserve_space_4:U",
 "FusedBatchNormGradV2"},
{"x_backprop:T scale_backprop:U offset_backprop:U reserve_space_4:U reserve_space_5:U",
 "FusedBatchNormGradV3"},
{"x_grad:T cs_prev_grad:T h_prev_grad:T w_grad:T wci_grad:T wcf_grad:T wco_grad:T b_grad:T",
 "BlockLSTMGrad BlockLSTMGradV2"},
{"y:T batch_mean:T batch_variance:T reserve_space_1:T reserve_space_2:T", "FusedBatchNorm"},
{"y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U", "FusedBatchNormV2"},
{"y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U reserve_space_3:U",
 "FusedBatchNormV3"},
{"y:T idx:out_idx=int32", "Unique UniqueV2"},
{"y:T idx:out_idx=int32 count:out_idx=int32", "UniqueWithCounts UniqueWithCountsV2"},
{"y:T y_min:=float32 y_max:=float32", "QuantizedInstanceNorm"},
{"z:Toutput=qint32 min_z:=float32 max_z:=float32", "QuantizedAdd QuantizedMul"},
