struct __half {
    _Float16 value;

    __half() = default;
    explicit __half(float wide) : value(wide) {}
    explicit operator float() const { return value; }
};
