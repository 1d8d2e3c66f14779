# Model-written, each from the summariser's request alone. The first attempt was kept.
- request: 98fe1c84060965c223b762fb232f662e47662632f1a4b152e0439dab4e1ef357
  summary: 'Nursing student, 34, night care-home aide; anxious, struggles choosing formulas. Quiz: 58; needs 75 in the class.
    No Greek letters, just words. Vitals examples and short practice questions work well.


    STAT 142 midterm (Dr. Halvorsen): November 13, 80 minutes, 30% of grade. Marks: describing data 20, normal/z-scores
    35, standard error/confidence intervals 45. Non-graphing calculator and one handwritten two-sided index card allowed;
    z table provided. Half the marks for working; every interval needs an interpreting sentence. Use 2 instead of 1.96,
    per the professor.


    Knows mean/median. Covered standard deviation, z-scores, 68/95 rule, standard error, 95% intervals. Weak spots: subtracting
    backwards (right on retry; write "above/below" first); got 126 to 134 correctly but read it as 95% of patients (corrected,
    not retested).


    Card: "value first"; "We are 95% confident that the mean [measurement] of all [population] is between [low] and [high]."


    Just taught: one person → standard deviation; sample mean → standard error. Awaiting answer on which to use for "How
    unusual is it for 16 babies to average 3150 g?" (Earlier: mean 3400 g, standard deviation 500 g. Answer: standard error,
    125; z = -2.)'
