struct __nv_bfloat16 {
    unsigned short top;

    __nv_bfloat16() = default;

    explicit __nv_bfloat16(float wide) {  // To the nearest, and ties to even.
        unsigned bits = __builtin_bit_cast(unsigned, wide);
        top = wide != wide ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }

    explicit operator float() const { return __builtin_bit_cast(float, unsigned(top) << 16); }
};
