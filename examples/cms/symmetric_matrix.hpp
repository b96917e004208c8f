#pragma once

// Small linear algebra for one thread. Every loop unrolls, so that a GPU keeps the numbers in registers.

#include <array>

#include "stream/math.hpp"

namespace blau::cms {

template <int size>
using Vector = std::array<float, size>;

template <int size>
class SymmetricMatrix {
public:
  BLAU_DEVICE float& operator()(int row, int column) { return cells_[place(row, column)]; }
  BLAU_DEVICE float operator()(int row, int column) const { return cells_[place(row, column)]; }

private:
  BLAU_DEVICE static int place(int row, int column) {
    return max(row, column) * (max(row, column) + 1) / 2 + min(row, column);
  }

  float cells_[size * (size + 1) / 2] = {};
};

/// A positive matrix M after Gaussian elimination, which is Cholesky's method without the square roots.
template <int size>
class FactoredMatrix {
public:
  /// Takes the rows and columns that have a bit in `chosen`. It also leaves out a row that, to a float's precision,
  /// repeats those before it.
  BLAU_DEVICE explicit FactoredMatrix(const SymmetricMatrix<size>& matrix, uint32_t chosen = ~0U) : factor_(matrix) {
    constexpr float least_pivot = 1e-6F;
    BLAU_UNROLL
    for (int pivot = 0; pivot < size; ++pivot) {
      const bool is_used = (chosen >> pivot & 1) != 0 && factor_(pivot, pivot) > least_pivot * matrix(pivot, pivot);
      factor_(pivot, pivot) = is_used ? 1 / factor_(pivot, pivot) : 0;
      if (is_used) eliminate(pivot);
    }
  }

  BLAU_DEVICE bool uses_every_row() const {
    for (int row = 0; row < size; ++row) {
      if (factor_(row, row) == 0) return false;
    }
    return true;
  }

  /// M⁻¹ v, with zeros for the rows that are left out.
  BLAU_DEVICE Vector<size> solve(const Vector<size>& vector) const {
    Vector<size> result = eliminated(vector);
    BLAU_UNROLL
    for (int row = size - 1; row >= 0; --row) {
      BLAU_UNROLL
      for (int later = size - 1; later > row; --later)
        result[row] = fma(-factor_(later, row), result[later], result[row]);
      result[row] *= factor_(row, row);
    }
    return result;
  }

  /// vᵀ M⁻¹ v.
  BLAU_DEVICE float chi2_of(const Vector<size>& vector) const {
    const Vector<size> independent = eliminated(vector);
    float sum = 0;
    BLAU_UNROLL
    for (int row = 0; row < size; ++row) sum = fma(square(independent[row]), factor_(row, row), sum);
    return sum;
  }

private:
  BLAU_DEVICE void eliminate(int pivot) {
    BLAU_UNROLL
    for (int row = 0; row < size; ++row) {
      const float multiple = factor_(row, pivot) * factor_(pivot, pivot);
      BLAU_UNROLL
      for (int column = 0; column < size; ++column) {
        if (column <= pivot || column > row) continue;
        factor_(row, column) = fma(-multiple, factor_(column, pivot), factor_(row, column));
      }
    }
  }

  BLAU_DEVICE Vector<size> eliminated(Vector<size> vector) const {
    BLAU_UNROLL
    for (int pivot = 0; pivot < size; ++pivot) {
      const float multiple = vector[pivot] * factor_(pivot, pivot);
      BLAU_UNROLL
      for (int row = 0; row < size; ++row) {
        if (row > pivot) vector[row] = fma(-multiple, factor_(row, pivot), vector[row]);
      }
    }
    return vector;
  }

  /// The diagonal holds the pivots' reciprocals, or zero for a row that is left out.
  SymmetricMatrix<size> factor_;
};

}  // namespace blau::cms
