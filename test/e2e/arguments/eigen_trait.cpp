// A trait for storage from malloc, on a class that cannot be given members.
// REQUIRES: eigen
// RUN: %kernelc -isystem /usr/include/eigen3 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <Eigen/Core>

template <>
struct kernelc::marshal<Eigen::MatrixXd> {
  static void __to_gpu__(const Eigen::MatrixXd& x, kernelc::marshaller& m) {
    m.owns(x.data(), x.size(), kernelc::storage::malloc);
  }
};

[[kernel]] void transpose(const std::vector<Eigen::MatrixXd>& from, std::vector<Eigen::MatrixXd>& to) {
  const Eigen::MatrixXd& source = from[kernelc::global_id()];
  Eigen::MatrixXd& result = to[kernelc::global_id()];
  result.resize(source.cols(), source.rows());
  for (Eigen::Index i = 0; i < source.rows(); ++i)
    for (Eigen::Index j = 0; j < source.cols(); ++j)
      result(j, i) = source(i, j);
}

int main() {
  const std::vector<Eigen::MatrixXd> from(3, Eigen::MatrixXd::Random(2, 5));
  std::vector<Eigen::MatrixXd> to{{}, Eigen::MatrixXd(5, 2), Eigen::MatrixXd(1, 1)};
  const double* kept = to[1].data();
  kernelc::launch(transpose, {.grid = 1, .block = 3}, from, to);
  for (const Eigen::MatrixXd& result : to)
    CHECK(result == from[0].transpose());
  CHECK(to[1].data() == kept);
}
