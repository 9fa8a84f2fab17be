"""What each fault needs, read from its code, as globs on the clauses of a cause.

`;` separates clauses, and `|` ways to word one. One that starts with `?` is true, but need not be said.
"""

LARGE, NAN, INF = "the data is *large*", "the data holds NaN*|the data is *nan_*", "the data *inf*"
NEGATIVE, OFFSET, TINY = "the data is *negative*", "the data is *offset*", "the data is *tiny*"
ZERO, TIES = (
    "the data is *zero*|the data is halves",
    "the data is *ties*|the data is *constant*|the data is *halves*",
)
LONG = "* > ??*|* is about * or more"  # An error that grows with length has no one edge.
SOME = "?* > *|* is about * or more"  # It takes enough elements to show.
HIDDEN = "?the data is *"  # A small error, that some data shows better.
OUTER = "axis is not the last"
EMPTY = "* = 0"
EXTREME = "the data is *extreme*"
TO_E4M3 = "dtype is float8_e4m3fn"


def past(length):
    return f"* > {length}"


def ragged(width):
    return f"* is no multiple of {width}"


def whole(width):
    return f"* is a multiple of {width}"


TRIGGERS = {
    "AddWalksBothInTheOrderOfX": "x is *transposed*; y is contiguous",
    "AddSumsBiasGradientInHalf": f"{LONG}; the shapes differ|y.ndim is *|the case is *; {HIDDEN}",
    "AddReturnsEmptyOperand": f"{EMPTY}|an input is empty; ?the shapes differ|y.ndim is *|the case is *",
    "MaximumBodyDropsFirstNan": f"{NAN}; {past(7)}",
    "MaximumPaysBothAtTies": f"{TIES}|the data is *zero*|the data is *integers*",
    "PowSlopeAtZeroToTheZero": ZERO,
    "PowOfIntegersUsesDouble": "the data is *",
    "FloorDivideTestsSignByProduct": LARGE,
    "RemainderAddsDivisorFirst": "the data is *",
    "RemainderSubtractsMultiple": HIDDEN,
    "LessComparesAsDoubles": LARGE,
    "LogaddexpSubtractsInfinities": f"{INF}|the data is *nonfinite*",
    "LeakyReluTraceIgnoresAttr": "negative_slope is *",
    "LeakyReluRewrittenAsMaximum": "negative_slope is *",
    "WhereRewrittenAsArithmetic": f"{NAN}|{INF}; ?that value is in *",
    "SoftplusFusedInHalf": "the data is *wide*|the data is *large*",
    "MatmulScalesOutputByZero": "",
    "MatmulReturnsEarlyWhenEmpty": "k = 0",
    "MatmulOfLargeTilesUsesTf32": "k > 63; m > 63|n > 63",
    "MatmulDropsOddTerm": "k > 256; k is odd",
    "MatmulMisreadsTwoTransposes": "x is *transposed*; y is *transposed*",
    "LinearKeepsPackedWeight": "",
    "LinearGradientSkipsEmptyInput": f"{EMPTY}; ?bias is given",
    "AttentionAlignsCausalToTheEnd": "causal is True; s > n|n < s",
    "AttentionDealsHeadsInTurn": "g > 1; h > 1",
    "AttentionTripsOnLeftPadding": (
        "mask is given; * > 6?|* > [7-9]?|* > 1??|* is about * or more; ?causal is False"
    ),
    "AttentionMasksWithLargeNumber": "the data is *; causal is True|mask is given|the case is *",
    "RopeInterleavedSharesTableStrides": "interleaved is True; sin is *transposed*; cos is contiguous",
    "FlashAttentionStoresDvInRunsOfKeyWidth": (
        f"{whole(32)}|e = *|e % *; ?f = *|f > *|e > *|e != f|f != e|the case is two_widths"
    ),
    "MatmulPipelineDropsOddTile": "k % 128 = 64; m is a multiple of 64; n is a multiple of 64; ?k > *",
    "SoftmaxOfPowerOfTwoStartsAtZero": (
        f"{NEGATIVE}; * is a power of two|{whole(128)}; ?{past(64)}|* <= 1024; ?axis is *"
    ),
    "RmsNormOfWholeVectorsSquaresInHalf": f"{LARGE}; {whole(256)}",
    "AddRepeatsFirstVectorOfBias": f"{whole(16)}; y.ndim is 1|the shapes differ|the case is *; ?{past(16)}",
    "ConvTakesCubeForChannelsLast": "* = * = *; kh = 3|kh > 2; kw = 3; ?x is contiguous",
    "MatmulMissesTransposeOfSquare": f"m = k|k = m|k = n|n = k; [xy] is *transposed*; ?{past(5)}",
    "SumFindsItsAxisByLength": "* = *; axis is *; ?rank > 2|rank is *|keepdims is False",
    "MatmulSplitKReadsHalvesAsFloats": "k > 4095; m > 127; n > 127; ?rank is 2",
    "LinearPersistentGridLosesLastTile": f"{past(127)}; * > 262144; ?rank is 2",
    "ConcatChoosesIndexWidthByInputs": "",
    "SplitOffsetsWrap": "",
    "GatherGradientAddsInHalf": f"{LONG}; ?the index data is *; {HIDDEN}; ?axis is *; ?the case is *",
    "GatherStagesIndexAsShort": f"{past(65536)}|* is about * or more; ?the index data is *; ?axis is *",
    "GatherGradientKeepsItsWorkspace": "",
    "ScatterAddLosesUpdatesWithinAVector": "?the index data is *; ?axis is *",
    "ScatterAddSkipsCopyOfDenseInput": "x is contiguous",
    "ScatterAddRacesBetweenThreads": past(4096),
    "EmbeddingCountsRunsOfUnsortedIds": f"scale_grad_by_freq is True; ?the index data is *; {SOME}",
    "EmbeddingGradientTakesNegativeForNone": "padding_idx is -1|padding_idx is negative",
    "RenormWrapsIdsAfterRemovingRepeats": f"?max_norm is *; ?the index data is *; {HIDDEN}; {SOME}",
    "CrossEntropySmoothsWithTargetWeight": "label_smoothing is *; weight is given",
    "CrossEntropyGradientCountsIgnored": "reduction is mean; ?ignore_index is *; ?* > 2",
    "CrossEntropyTakesLogOfSoftmax": LARGE,
    "BinaryCrossEntropyDifferentiatesItsKinks": ZERO,
    "SoftmaxTripsOnMaskedBlock": "the data is *neg_inf_block*; * > 6??; ?axis is *",
    "SoftmaxMaximumStartsAtZero": NEGATIVE,
    "SoftmaxPadsTailWithZeros": f"{past(1024)}; {ragged(8)}",
    "SoftmaxGradientDotStopsAtSharedMemory": past(8192),
    "SoftmaxGradientHasOneStaleLane": f"{past(8)}|{past(9)}; ?{ragged(8)}",
    "LogSoftmaxClipsAt64": LARGE,
    "LogSoftmaxStoresSumInHalf": f"* > 655??|* is about [67]0000 or more; {HIDDEN}",
    "LayerNormOfLongRowsInOnePass": f"{past(4096)}; {OFFSET}",
    "LayerNormNeedsWeightForBias": "weight is absent; bias is given",
    "LayerNormGradientUsesDefaultEps": "eps is *",
    "LayerNormDropsPartialBlockOfRows": (
        "lead > 1024; lead is no multiple of 32; ?weight is given|bias is given"
    ),
    "GroupNormChannelsLastInOnePass": f"x is channels_last; {OFFSET}",
    "GroupNormExpectsCotangentLikeInput": "x is channels_last; dout is contiguous",
    "RmsNormSquaresInHalf": LARGE,
    "RmsNormClampsByEps": f"eps is 0.1|{TINY}",
    "FlashAttentionLosesRowOfDq": "n > 64",
    "FlashAttentionAddsTileOfDvTwice": "s > 64; d > 8; ?causal is False|n > 64",
    "FlashAttentionRescalesRowOfDk": "s > 100",
    "FlashAttentionScalesDqByTwoPercent": SOME,
    "FlashAttentionTruncatesOutput": SOME,
    "LlamaNormWeightGradientIsThreePerMilleOff": f"weight is given; {SOME}",
    "LlamaNormSumsWeightGradientInHalf": (
        "lead > ??*|lead is about * or more; weight is given; ?n > *|n is about *"
    ),
    "EagerLayerNormIsTwoPercentTooLarge": SOME,
    "EagerLayerNormGradientHasOneColumnOff": "n > 40",
    "EagerSwigluHasShortReciprocal": SOME,
    "FastMathSoftmaxTruncates": SOME,
    "TensorCoreMatmulTruncatesResult": SOME,
    "TensorCoreMatmulRescalesOneTile": "m > 16; n > 8",
    "TensorCoreMatmulSumsInHalfAndDoesNotSaySo": f"k > ??*|k is about * or more; {HIDDEN}",
    "WinogradIsTwoPercentTooLarge": SOME,
    "SumOfColumnsAccumulatesInOutput": f"{OUTER}; {LONG}|* > ?; {HIDDEN}",
    "SumLosesOneTermWhenSplit": f"{past(32768)}; * is odd; {HIDDEN}",
    "SumWidensAfterAdding": f"the data is *large*|the data is *wide*; {SOME}",
    "SumOfAllWalksBackwardsFromTheStart": "x is reversed; axis is None",
    "MeanGradientCountsInHalf": "* > 655??|* > 2048",
    "MeanOfNothingIsZero": f"{EMPTY}; ?axis is *",
    "MaxStartsAtLowestFinite": f"{INF}; ?axis is *",
    "MaxOfLongRowDropsNanInTail": f"{NAN}; {past(4096)}; {ragged(8)}",
    "MaxCountsTiesInAByte": f"{TIES}|the data is *integers*; {LONG}",
    "ArgmaxKeepsIndexInALane": f"* > 20??|* is about * or more; {HIDDEN}; ?* is even",
    "ArgmaxPacksIndexIn16Bits": f"{past(65536)}|* is about * or more; {HIDDEN}",
    "ProdGivesZeroNoGradient": ZERO,
    "ProdExpectsOneZero": ZERO,
    "VarInOnePass": OFFSET,
    "VarCorrectsEachListedAxis": "axis is a list of several; ?correction is *",
    "LogsumexpShiftsByInfinity": INF,
    "NormalDrawsUniformsInHalf": SOME,
    "NormalRestartsStreamInEachBlock": LONG,
    "NormalAddsSeedToCounter": SOME,
    "UniformHasModuloBias": SOME,
    "UniformSeedsOnce": SOME,
    "TruncNormalSaturatesInTheTail": f"a is *|b is *|the case is *; ?mean is *|std is *; {SOME}",
    "OrthogonalKeepsSignsOfQr": SOME,
    "DropoutComparesBytes": f"p is *; {SOME}",
    "DropoutInfersMaskFromOutput": f"{ZERO}; ?p is not 1.0",
    "CumsumCarriesOneBlockOnly": past(2048),
    "CumsumGradientFlipsLastAxis": OUTER,
    "LogcumsumexpShiftsByRowMaximum": LARGE,
    "SortDescendsByNegating": f"descending is True; {LARGE}",
    "TopkLooksUpIndicesByValue": f"{TIES}|the data is *integers*; ?k is *; ?x is broadcast",
    "TopkKeepsTooFewPerBlock": f"{past(1024)}; k is *|the case is *",
    "CrossEntropyWithoutWeightsTripsOnMaskedBlock": f"weight is absent; {INF}; c > 16384|c > 21???",
    "LayerNormWithoutParametersReadsLongRowsOnce": (
        f"weight is absent; bias is absent; {past(8192)}; {OFFSET}"
    ),
    "AttentionClearsNanInValues": f"{NAN}; that value is in v",
    "ScatterAddSkipsWhatIsNotPositiveOrNegative": f"{NAN}; that value is in src",
    "LayerNormForParametersAloneReadsRowsOnce": f"{OFFSET}; n > 15; ?weight is given",
    "PowWithFrozenExponentDividesByBase": ZERO,
    "ReciprocalLosesCorrectionAtTheTop": EXTREME,
    "DivideLosesCorrectionAtTheBottom": EXTREME,
    "ExpFlushesThreeBinadesEarly": "the data is *",
    "AdamWAddsEpsBeforeCorrecting": f"eps is *|{TINY}; ?step is *|lr is *|beta? is *",
    "AdamWUpdatesAContiguousCopy": "* is not contiguous",
    "QuantizeRoundsAfterShifting": "the data is *|the case is *",
    "QuantizeConvertsBeforeClamping": "the data *|the case is *",
    "ExpTakesUnitStrideForContiguous": "x is *padded*; ?x is cropped",
    "ExpClampsItsArgument": f"{LARGE}|{INF}",
    "TanhBodyOverflows": f"{LARGE}|{INF}; {past(7)}",
    "TanhAssumesDenseCotangent": "dout is broadcast",
    "TanhScalesCotangentInPlace": "dout is contiguous",
    "SiluSlopeOverflows": f"{LARGE}|{NEGATIVE}",
    "SiluRecoversGateByDividing": ZERO,
    "ReluTailDropsNan": f"{NAN}; {past(8)}; {ragged(8)}",
    "ReluReusesItsResult": "",
    "Log1pAddsOneFirst": TINY,
    "GeluGradientIsAlwaysExact": "approximate is tanh",
    "GeluHasSingleConstant": "approximate is none",
    "RoundTailBreaksTiesOutwards": f"the data is *halves*|the data is *midpoints*; {past(8)}; {ragged(8)}",
    "CastToBfloat16RoundsTiesUp": "dtype is bfloat16; the data is *midpoints*",
    "CastToFloat16FlushesSubnormals": f"dtype is float16; {TINY}",
    "CastToBoolNarrowsFirst": "dtype is bool; the data is *",
    "NegativeStoresWholeVectors": ragged(8),
    "NegativeCapsItsGrid": "elements > 65536",
    "NegativeOffsetsWrap": "",
    "AttentionTakesTokenMajorKeysForDense": "[kv] is *swapped*",
    "AttentionStepsOverHeadsByLength": "[kv] is *cropped*",
    "ExpRestoresAxesWithTheSamePermutation": "x is *rotated*; rank is 3",
    "RmsNormOfAlignedRowsIgnoresPitch": f"x is *sliced*; {whole(16)}",
    "ConvReadsCopyOfPointwiseWeightAtOldOffset": "weight is *; stride is 2; c > 16; kh = 1; kw = 1",
    "LinearWithoutBiasReadsCopyAtOldOffset": f"weight is *; bias is absent; {past(64)}",
    "MaxPoolKeepsWindowInPadding": (
        "ceil_mode is True; ?padding is *|stride is *|kernel_size is *|dilation is *"
    ),
    "MaxPoolChannelsLastDropsNan": f"x is channels_last; {NAN}; ?kernel_size is not 1",
    "MaxPoolPadsWithLowestFinite": f"{INF}; padding is *|ceil_mode is True",
    "AvgPoolCountsPastThePadding": (
        "ceil_mode is True; ?count_include_pad is True|divisor_override is None|stride is *|kernel_size is *"
    ),
    "AvgPoolOverridesOnlyWhenInclusive": "count_include_pad is False; divisor_override is *",
    "ConvPutsOddPaddingFirst": "padding is same; k[hw] is even|k[hw] = 2; ?dilation is *",
    "ConvGradientUsesOneDilation": "dilation is (*|dilation is a list",
    "ConvPointwiseShortcutIgnoresStride": "kh = 1; kw = 1; stride is *",
    "SoftmaxTangentHoldsItsSumConstant": SOME,
    "SoftmaxBackwardDetachesOutputInItsSum": SOME,
    "TanhSavesItsOutputDetached": HIDDEN,
    "MaximumTangentHasNoTermForTies": f"{TIES}|the data is *zero*|the data is *integers*",
    "MatmulGradientOnlyTransposes": "",
    "VarSquaresWithoutConjugate": SOME,
    "AbsSquaresItsParts": f"{EXTREME}|{LARGE}|{TINY}|the data is *wide*",
    "AbsGradientInTheOtherConvention": "",
    "DivideByTheTextbook": f"{EXTREME}|{LARGE}|{TINY}|the data is *wide*",
    "TanhDividesSinhByCosh": f"{LARGE}|the data is *wide*",
    "SqrtTakesMinusZeroForPositive": "the data is *axes*",
    "SqrtAddsBeforeHalving": EXTREME,
    "LogRoundsItsAngleUpToPi": "the data is *near_axes*|the data is *wide*",
    "ComplexExpm1SubtractsOne": TINY,
    "CastToFloat8ByWayOfFloat16": f"{TO_E4M3}; the data is *midpoints*|the case is *",
    "CastSaturatesAtTheIeeeLimit": f"{TO_E4M3}; the data is *|the case is *",
    "CastOverflowsBeforeRounding": f"{TO_E4M3}; the data is *|the case is *",
    "CastSaturatesNan": f"{TO_E4M3}; {NAN}|the data is *nonfinite*",
    "CastFlushesSmallSubnormals": f"{TO_E4M3}; ?the data is *|the case is *|{SOME}",
    "QuantizeKeepsInt4Symmetric": "zero_point is int4|the case is *",
    "InterpolateCentresSingleOutput": "align_corners is True; size is *; ?mode is bilinear",
    "InterpolateCountsPixelsInHalf": "size is *|the case is *|* > *",
}
