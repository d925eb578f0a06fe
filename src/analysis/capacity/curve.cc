#include "analysis/capacity/curve.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gpuplan::capacity {
namespace {

constexpr size_t kFewestToFit = 12;
constexpr double kNarrowestBand = 1.2;  // The heaviest load over the lightest.
constexpr double kWideBand = 3;
constexpr double kLeastRise = 1.08;  // Of latency, across the band.

// In standard errors of the slope.
constexpr double kClearSlope = 4;
constexpr double kSlopeDoubt = 2;

// The share of the whole slope that the lighter half must show, if latency is to rise from the start.
constexpr double kEarlySlope = 0.8;

// A stray is this many median deviations off the line, and at least this share of the median speed.
constexpr double kStrayDeviations = 5;
constexpr double kLeastStray = 0.15;

// Speed is 1 / latency. Against load, it makes the curve a straight line that reaches 0 at the ceiling.
struct SpeedAtLoad {
  double load = 0;
  double speed = 0;
};

struct SpeedLine {
  SpeedAtLoad centre;
  double fall = 0;  // Of speed, per unit of load.
  double fall_error = 0;

  [[nodiscard]] double SpeedAt(double load) const { return centre.speed - fall * (load - centre.load); }

  // Of the line, turned about its centre by so many standard errors.
  [[nodiscard]] LatencyCurve Curve(double errors) const {
    const double turned = fall + errors * fall_error;
    return {.base_seconds = 1 / (centre.speed + turned * centre.load),
            .ceiling = centre.load + centre.speed / turned};
  }
};

SpeedAtLoad MiddleOf(std::span<const SpeedAtLoad> points) {
  std::vector<double> speeds;
  speeds.reserve(points.size());
  for (const SpeedAtLoad& point : points) speeds.push_back(point.speed);
  return {points[points.size() / 2].load, QuantileOf(std::move(speeds), 0.5)};
}

// Restarts leave steps far off the line. A line through the medians of the outer thirds is not moved by them.
void DropStrays(std::vector<SpeedAtLoad>& points) {
  const SpeedAtLoad light = MiddleOf(std::span(points).first(points.size() / 3));
  const SpeedAtLoad heavy = MiddleOf(std::span(points).last(points.size() / 3));
  const double fall = heavy.load > light.load ? (light.speed - heavy.speed) / (heavy.load - light.load) : 0;
  const SpeedLine line{.centre = light, .fall = fall};
  const auto deviation = [&](const SpeedAtLoad& point) {
    return std::abs(point.speed - line.SpeedAt(point.load));
  };

  std::vector<double> deviations(points.size());
  std::ranges::transform(points, deviations.begin(), deviation);
  const double most = std::max(kStrayDeviations * QuantileOf(std::move(deviations), 0.5),
                               kLeastStray * std::midpoint(light.speed, heavy.speed));
  std::erase_if(points, [&](const SpeedAtLoad& point) { return deviation(point) > most; });
}

// Empty if all have the same load.
std::optional<SpeedLine> LeastSquaresLine(std::span<const SpeedAtLoad> points) {
  if (points.front().load == points.back().load) return std::nullopt;
  const auto count = static_cast<double>(points.size());
  SpeedLine line;
  for (const auto& [load, speed] : points) {
    line.centre.load += load / count;
    line.centre.speed += speed / count;
  }
  double spread = 0;
  for (const auto& [load, speed] : points) {
    spread += std::pow(load - line.centre.load, 2);
    line.fall -= (load - line.centre.load) * (speed - line.centre.speed);
  }
  line.fall /= spread;
  double scatter = 0;
  for (const auto& [load, speed] : points) scatter += std::pow(speed - line.SpeedAt(load), 2);
  line.fall_error = std::sqrt(scatter / (count - 2) / spread);
  return line;
}

}  // namespace

std::optional<FittedCurve> FitLatencyCurve(std::span<const Step> steps) {
  std::vector<SpeedAtLoad> points;
  points.reserve(steps.size());
  for (const Step& step : steps) {
    if (step.latency) points.push_back({step.load, 1 / *step.latency});
  }
  if (points.size() < kFewestToFit) return std::nullopt;
  DropStrays(points);
  if (points.size() < kFewestToFit) return std::nullopt;

  // The second from each end, so that one step cannot widen the band.
  const double lightest = points[1].load;
  const double heaviest = points[points.size() - 2].load;
  if (heaviest < kNarrowestBand * lightest) return std::nullopt;

  const std::optional<SpeedLine> line = LeastSquaresLine(points);
  const bool is_clear = line && line->fall > kClearSlope * line->fall_error;
  if (!is_clear || line->SpeedAt(lightest) < kLeastRise * line->SpeedAt(heaviest)) return std::nullopt;

  const std::optional<SpeedLine> early = LeastSquaresLine(std::span(points).first(points.size() / 2));
  return FittedCurve{
      .steep = line->Curve(kSlopeDoubt),
      .best = line->Curve(0),
      .gentle = line->Curve(-kSlopeDoubt),
      .rises_from_the_start = heaviest >= kWideBand * lightest && early &&
                              early->fall - kSlopeDoubt * early->fall_error >= kEarlySlope * line->fall};
}

}  // namespace gpuplan::capacity
