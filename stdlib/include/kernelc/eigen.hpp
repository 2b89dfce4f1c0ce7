// Traits for Eigen's classes that keep their elements behind a pointer. Fixed-size ones need none.
#pragma once

#include <kernelc/detail/algorithms/call_base.hpp>
#include <kernelc/kernelc.hpp>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace kernelc {
namespace detail {

template <class Dense>
struct eigen_owner_trait {
  using scalar = typename Dense::Scalar;

  static void __to_gpu__(const Dense& x, marshaller& m) {
    const auto size = static_cast<std::size_t>(x.size());
    if constexpr ((Dense::Options & Eigen::DontAlign) != 0)
      m.owns(x.data(), size, storage::malloc);
    else
      m.owns(x.data(), size, size, Eigen::aligned_allocator<scalar>());
  }
};

/// A const view still lets its elements be written, unless it is a view of const.
template <class View, class T>
auto* elements_of(const T* data) {
  return const_cast<std::conditional_t<(View::Flags & Eigen::LvalueBit) != 0, T, const T>*>(data);
}

template <class View>
struct eigen_view_trait {
  static void __to_gpu__(const View& x, marshaller& m) {
    if (x.size() == 0)
      return m.borrows(x.data(), 0);
    // Either stride may be negative.
    const Eigen::Index inner = (x.innerSize() - 1) * x.innerStride();
    const Eigen::Index outer = (x.outerSize() - 1) * x.outerStride();
    const Eigen::Index first = std::min<Eigen::Index>(inner, 0) + std::min<Eigen::Index>(outer, 0);
    const Eigen::Index last = std::max<Eigen::Index>(inner, 0) + std::max<Eigen::Index>(outer, 0);
    m.borrows(detail::elements_of<View>(x.data()) + first, static_cast<std::size_t>(last - first + 1));
  }
};

template <class View>
struct eigen_sparse_view_trait {
  /// Some columns of a matrix still point to the start of its entries, and one that is not compressed has
  /// gaps. So only the outer indices say how far the entries reach.
  static void __to_gpu__(const View& x, marshaller& m) {
    const auto* starts = x.outerIndexPtr();
    const auto* lengths = x.innerNonZeroPtr();
    if (starts == nullptr || parallel::is_device_memory(starts) || parallel::is_device_memory(lengths))
      return __from_gpu__(x, m);
    const Eigen::Index outer = x.outerSize();
    Eigen::Index end = lengths == nullptr ? starts[outer] : 0;
    for (Eigen::Index i = 0; lengths != nullptr && i < outer; ++i)
      end = std::max<Eigen::Index>(end, starts[i] + lengths[i]);
    borrow(x, m, end);
  }

  /// These two may not follow pointers.
  static void __from_gpu__(const View& x, marshaller& m) {
    if (x.isCompressed())
      borrow(x, m, x.nonZeros());
  }
  static void __from_gpu_new__(const View& x, marshaller& m) { __from_gpu__(x, m); }

private:
  static void borrow(const View& x, marshaller& m, Eigen::Index entries) {
    const auto outer = static_cast<std::size_t>(x.outerSize());
    m.borrows(x.outerIndexPtr(), outer + 1);
    m.borrows(x.innerNonZeroPtr(), outer);
    m.borrows(x.innerIndexPtr(), static_cast<std::size_t>(entries));
    m.borrows(detail::elements_of<View>(x.valuePtr()), static_cast<std::size_t>(entries));
  }
};

template <class Plain>
concept eigen_sparse = std::same_as<typename Plain::StorageKind, Eigen::Sparse>;

template <class Plain>
concept eigen_dense = std::same_as<typename Plain::StorageKind, Eigen::Dense>;

} // namespace detail

template <class Scalar, int Rows, int Columns, int Options, int MaxRows, int MaxColumns>
  requires(MaxRows == Eigen::Dynamic || MaxColumns == Eigen::Dynamic)
struct marshal<Eigen::Matrix<Scalar, Rows, Columns, Options, MaxRows, MaxColumns>>
    : detail::eigen_owner_trait<Eigen::Matrix<Scalar, Rows, Columns, Options, MaxRows, MaxColumns>> {};

template <class Scalar, int Rows, int Columns, int Options, int MaxRows, int MaxColumns>
  requires(MaxRows == Eigen::Dynamic || MaxColumns == Eigen::Dynamic)
struct marshal<Eigen::Array<Scalar, Rows, Columns, Options, MaxRows, MaxColumns>>
    : detail::eigen_owner_trait<Eigen::Array<Scalar, Rows, Columns, Options, MaxRows, MaxColumns>> {};

template <detail::eigen_dense Plain, int Options, class Stride>
struct marshal<Eigen::Map<Plain, Options, Stride>>
    : detail::eigen_view_trait<Eigen::Map<Plain, Options, Stride>> {};

template <detail::eigen_dense Plain, int Options, class Stride>
struct marshal<Eigen::Ref<Plain, Options, Stride>>
    : detail::eigen_view_trait<Eigen::Ref<Plain, Options, Stride>> {};

template <class T>
struct marshal<std::vector<T, Eigen::aligned_allocator<T>>> {
  static void __to_gpu__(const std::vector<T, Eigen::aligned_allocator<T>>& x, marshaller& m) {
    m.owns(x.data(), x.size(), x.capacity(), x.get_allocator());
  }
};

// These two follow how Eigen 3.4 allocates.
#if !EIGEN_VERSION_AT_LEAST(3, 4, 90)
/// The values and inner indices of a sparse matrix or vector.
template <class Scalar, class Index>
struct marshal<Eigen::internal::CompressedStorage<Scalar, Index>> {
  static void __to_gpu__(const Eigen::internal::CompressedStorage<Scalar, Index>& x, marshaller& m) {
    m.owns(x.valuePtr(), static_cast<std::size_t>(x.allocatedSize()));
    m.owns(x.indexPtr(), static_cast<std::size_t>(x.allocatedSize()));
  }
};

template <class Scalar, int Options, class Index>
struct marshal<Eigen::SparseMatrix<Scalar, Options, Index>> {
  static void __to_gpu__(const Eigen::SparseMatrix<Scalar, Options, Index>& x, marshaller& m) {
    const auto outer = static_cast<std::size_t>(x.outerSize());
    m.owns(x.outerIndexPtr(), outer + 1, storage::malloc);
    m.owns(x.innerNonZeroPtr(), outer, storage::malloc);
  }
};
#endif

template <detail::eigen_sparse Plain, int Options, class Stride>
struct marshal<Eigen::Map<Plain, Options, Stride>>
    : detail::eigen_sparse_view_trait<Eigen::Map<Plain, Options, Stride>> {};

template <detail::eigen_sparse Plain, int Options, class Stride>
struct marshal<Eigen::Ref<Plain, Options, Stride>>
    : detail::eigen_sparse_view_trait<Eigen::Ref<Plain, Options, Stride>> {};

} // namespace kernelc
