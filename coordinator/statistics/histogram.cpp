#include "coordinator/statistics/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace grinder {

// The numbering is stored, so it never changes.
void Histogram::add(double value) {
  add(static_cast<int>(std::floor(16 * std::log2(std::max(value, 1e-6)))), {1, value});
}

void Histogram::add(int bucket, Bucket content) {
  buckets_[bucket].runs += content.runs;
  buckets_[bucket].sum += content.sum;
}

Histogram& Histogram::operator+=(const Histogram& other) {
  for (const auto& [bucket, content] : other.buckets_) add(bucket, content);
  return *this;
}

int64_t Histogram::runs() const {
  int64_t runs = 0;
  for (const auto& [bucket, content] : buckets_) runs += content.runs;
  return runs;
}

double Histogram::quantile(double fraction) const {
  auto rank = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(runs())));
  for (const auto& [bucket, content] : buckets_) {
    rank -= content.runs;
    if (rank <= 0) return content.sum / static_cast<double>(content.runs);
  }
  return 0;
}

double Histogram::mean() const {
  double sum = 0;
  for (const auto& [bucket, content] : buckets_) sum += content.sum;
  return sum / static_cast<double>(runs());
}

}  // namespace grinder
