#include "model/catalogue.h"

#include <array>

#include <gtest/gtest.h>

namespace gpuplan {
namespace {

TEST(Catalogue, LabelsAndDriverNamesGiveOneModel) {
  EXPECT_EQ(ModelName("NVIDIA H100 80GB HBM3"), "H100-80GB-HBM3");
  EXPECT_EQ(ModelName("NVIDIA-H100-80GB-HBM3-MIG-1g.10gb-SHARED"), "H100-80GB-HBM3");
  EXPECT_EQ(ModelName("NVIDIA-Tesla V100-PCIE-32GB"), "V100-PCIE-32GB");
  EXPECT_EQ(ModelOfGkeAccelerator("nvidia-tesla-t4"), ModelName("Tesla T4"));
}

TEST(Catalogue, MatchesWholeWords) {
  EXPECT_TRUE(ModelMatches("A100-SXM4-40GB", "nvidia a100"));
  EXPECT_FALSE(ModelMatches("A100-SXM4-40GB", "A10"));
  EXPECT_FALSE(ModelMatches("GH200-480GB", "H200"));
  EXPECT_FALSE(ModelMatches("L40S", "L4"));
}

// From NVIDIA's MIG user guide.
TEST(Catalogue, KnowsHowManyInstancesFit) {
  struct Family {
    const char* model;
    std::array<const char*, 6> profiles;
  };
  constexpr std::array kMost = {7, 4, 3, 2, 1, 1};
  for (const Family& family :
       {Family{"A100-SXM4-40GB", {"1g.5gb", "1g.10gb", "2g.10gb", "3g.20gb", "4g.20gb", "7g.40gb"}},
        {"H100-80GB-HBM3", {"1g.10gb", "1g.20gb", "2g.20gb", "3g.40gb", "4g.40gb", "7g.80gb"}},
        {"H100-NVL", {"1g.12gb", "1g.24gb", "2g.24gb", "3g.47gb", "4g.47gb", "7g.94gb"}},
        {"H200", {"1g.18gb", "1g.35gb", "2g.35gb", "3g.71gb", "4g.71gb", "7g.141gb"}},
        {"GB300", {"1g.35gb", "1g.70gb", "2g.70gb", "3g.139gb", "4g.139gb", "7g.278gb"}}}) {
    for (size_t i = 0; i < kMost.size(); ++i) {
      EXPECT_EQ(InstancesPerGpu(family.model, family.profiles[i]), kMost[i])
          << family.model << " " << family.profiles[i];
    }
  }
  EXPECT_EQ(InstancesPerGpu("A30", "1g.6gb"), 4);
  EXPECT_EQ(InstancesPerGpu("H100-PCIe", "1g.10gb.me"), 1);
  EXPECT_EQ(InstancesPerGpu("T4", "1g.5gb"), std::nullopt);
  EXPECT_EQ(ComputeShare("A30", "2g.12gb"), 0.5);
}

}  // namespace
}  // namespace gpuplan
