#pragma once

#include <memory>

#include "pulse_table.hpp"

namespace blau::cms {

/// Tables that replace the defaults. A path is empty if there is none.
struct ConstantFiles {
  std::string crystals, shape, correlation, endcap_covariance;
};

/// For the table's crystals, and its number of samples.
std::shared_ptr<EcalConstants> make_constants(const PulseTable& pulses, const ConstantFiles& files);

/// The correlation of each pair of samples.
SymmetricMatrix<sample_count> matrix_of_lags(const Vector<sample_count>& correlation);

}  // namespace blau::cms
