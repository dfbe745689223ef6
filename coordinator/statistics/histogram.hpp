#pragma once

#include <cstdint>
#include <map>

namespace grinder {

// Values in buckets 4.4% wide, each with its sum. A quantile is the mean of its bucket, so it is within that of the
// truth, and exact where the values agree.
class Histogram {
 public:
  struct Bucket {
    int64_t runs = 0;
    double sum = 0;
  };

  void add(double value);
  void add(int bucket, Bucket content);
  Histogram& operator+=(const Histogram& other);

  const std::map<int, Bucket>& buckets() const { return buckets_; }
  int64_t runs() const;
  // These need at least one run.
  double quantile(double fraction) const;
  double median() const { return quantile(0.5); }
  double mean() const;

 private:
  std::map<int, Bucket> buckets_;
};

}  // namespace grinder
