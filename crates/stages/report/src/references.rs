//! The papers that the stages of an expression analysis follow.

pub(crate) const BENJAMINI: &str = "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical \
    and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.";
pub(crate) const BOLSTAD: &str = "Bolstad BM, Irizarry RA, Åstrand M, Speed TP (2003). A comparison of normalization \
    methods for high density oligonucleotide array data based on variance and bias. Bioinformatics 19, 185–193.";
pub(crate) const HUBER: &str = "Huber W, von Heydebreck A, Sültmann H, Poustka A, Vingron M (2002). Variance \
    stabilization applied to microarray data calibration and to the quantification of differential expression. \
    Bioinformatics 18 (Suppl 1), S96–S104.";
pub(crate) const JOHNSON: &str = "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray \
    expression data using empirical Bayes methods. Biostatistics 8, 118–127.";
pub(crate) const JOHNSTONE: &str = "Johnstone IM, Silverman BW (2004). Needles and straw in haystacks: empirical \
    Bayes estimates of possibly sparse sequences. Annals of Statistics 32, 1594–1649.";
pub(crate) const LAW: &str = "Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model \
    analysis tools for RNA-seq read counts. Genome Biology 15, R29.";
pub(crate) const MCCARTHY: &str = "McCarthy DJ, Smyth GK (2009). Testing significance relative to a fold-change \
    threshold is a TREAT. Bioinformatics 25, 765–771.";
pub(crate) const PHIPSON: &str = "Phipson B, Lee S, Majewski IJ, Alexander WS, Smyth GK (2016). Robust hyperparameter \
    estimation protects against hypervariable genes and improves power to detect differential expression. Annals of \
    Applied Statistics 10, 946–963.";
pub(crate) const RITCHIE: &str = "Ritchie ME, Diyagama D, Neilson J, van Laar R, Dobrovic A, Holloway A, Smyth GK \
    (2006). Empirical array quality weights in the analysis of microarray data. BMC Bioinformatics 7, 261.";
pub(crate) const ROBINSON: &str = "Robinson MD, Oshlack A (2010). A scaling normalization method for differential \
    expression analysis of RNA-seq data. Genome Biology 11, R25.";
pub(crate) const SMYTH: &str = "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential \
    expression in microarray experiments. Statistical Applications in Genetics and Molecular Biology 3, article 3.";
pub(crate) const SMYTH_MICHAUD: &str = "Smyth GK, Michaud J, Scott HS (2005). Use of within-array replicate spots for \
    assessing differential expression in microarray experiments. Bioinformatics 21, 2067–2075.";
pub(crate) const WANG: &str = "Wang J, Zhao Q, Hastie T, Owen AB (2017). Confounder adjustment in multiple hypothesis \
    testing. Annals of Statistics 45, 1863–1894.";
