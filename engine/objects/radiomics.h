#pragma once

#include <array>
#include <cstdint>
#include <span>

/// Features as the Image Biomarker Standardisation Initiative defines them (Zwanenburg et al.,
/// 2020). Their keys are its tags.
namespace voxcaliper::radiomics {

struct Feature {
    const char* key;
    const char* label;
    /// Whether it is in the unit of the image's values.
    bool hasUnit = false;
};

inline constexpr auto statistics =
    std::to_array<Feature>({{"stat_mean", "Mean", true},
                            {"stat_var", "Variance"},
                            {"stat_skew", "Skewness"},
                            {"stat_kurt", "Excess kurtosis"},
                            {"stat_median", "Median", true},
                            {"stat_min", "Minimum", true},
                            {"stat_p10", "10th percentile", true},
                            {"stat_p90", "90th percentile", true},
                            {"stat_max", "Maximum", true},
                            {"stat_iqr", "Interquartile range", true},
                            {"stat_range", "Range", true},
                            {"stat_mad", "Mean absolute deviation", true},
                            {"stat_rmad", "Robust mean absolute deviation", true},
                            {"stat_medad", "Median absolute deviation", true},
                            {"stat_cov", "Coefficient of variation"},
                            {"stat_qcod", "Quartile dispersion"},
                            {"stat_energy", "Energy"},
                            {"stat_rms", "Root mean square", true},
                            {"ih_entropy", "Entropy"},
                            {"ih_uniformity", "Uniformity"}});

inline constexpr auto textures =
    std::to_array<Feature>({{"cm_joint_max", "Joint maximum"},
                            {"cm_joint_avg", "Joint average"},
                            {"cm_joint_var", "Joint variance"},
                            {"cm_joint_entr", "Joint entropy"},
                            {"cm_diff_avg", "Difference average"},
                            {"cm_diff_var", "Difference variance"},
                            {"cm_diff_entr", "Difference entropy"},
                            {"cm_sum_avg", "Sum average"},
                            {"cm_sum_var", "Sum variance"},
                            {"cm_sum_entr", "Sum entropy"},
                            {"cm_energy", "Angular second moment"},
                            {"cm_contrast", "Contrast"},
                            {"cm_dissimilarity", "Dissimilarity"},
                            {"cm_inv_diff", "Inverse difference"},
                            {"cm_inv_diff_norm", "Normalised inverse difference"},
                            {"cm_inv_diff_mom", "Inverse difference moment"},
                            {"cm_inv_diff_mom_norm", "Normalised inverse difference moment"},
                            {"cm_inv_var", "Inverse variance"},
                            {"cm_corr", "Correlation"},
                            {"cm_auto_corr", "Autocorrelation"},
                            {"cm_clust_tend", "Cluster tendency"},
                            {"cm_clust_shade", "Cluster shade"},
                            {"cm_clust_prom", "Cluster prominence"},
                            {"cm_info_corr1", "Information correlation 1"},
                            {"cm_info_corr2", "Information correlation 2"}});

using Statistics = std::array<double, statistics.size()>;
using Textures = std::array<double, textures.size()>;

/// Of rising values, at least one, and of how many lie in each grey level.
Statistics statisticsOf(std::span<const float> sorted, std::span<const double> histogram);

/// Of square matrices with this side, each made symmetric: the mean over those that are not empty.
Textures texturesOf(std::span<const std::uint32_t> counts, int side);

} // namespace voxcaliper::radiomics
