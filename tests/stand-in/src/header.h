// Compares Rust's types with C's as the ABI does: by size, and through pointers by what they lead to.
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

using i8 = int8_t;
using i32 = int32_t;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using f32 = float;
using usize = size_t;
using c_void = void;
using Handle = void *;
template <class T> using Pointer = T *;
template <class Result, class... Parameters> using Function = Result (*)(Parameters...);

template <class Ours, class Theirs> constexpr bool agree();

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool functions_agree(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
    return agree<OurResult, TheirResult>() && (agree<Ours, Theirs>() && ...);
}

template <class Ours, class Theirs> constexpr bool agree() {
    using OurPointee = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) return std::is_void_v<Ours> && std::is_void_v<Theirs>;
    else if constexpr (std::is_same_v<Ours, Handle>) return std::is_pointer_v<Theirs>;
    else if constexpr (std::is_function_v<OurPointee>) return functions_agree(Ours(), Theirs());
    else if constexpr (std::is_pointer_v<Ours>)
        return std::is_pointer_v<Theirs> && agree<OurPointee, std::remove_pointer_t<Theirs>>();
    else return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

#define TEXT(name) #name
#define FUNCTION(unversioned, symbol, ...) \
    static_assert(std::string_view(TEXT(unversioned)) == #symbol); \
    static_assert(agree<Function<i32, __VA_ARGS__>, decltype(&symbol)>(), #symbol); \
    auto linked_##symbol = &symbol;
