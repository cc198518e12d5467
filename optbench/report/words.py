"""The words of an experiment's figures, in each language."""

Words = dict[str, str]

_ENGLISH_AND_CHINESE = {
    "passes": ("passes over the data", "数据遍历次数"),
    "seconds": ("seconds", "秒"),
    "mixed seconds": ("seconds (several machines: not comparable)", "秒（来自多台机器，不可比较）"),
    "score": ("share of wrong answers", "错误率"),
    "objective": ("training objective", "训练目标函数"),
    "validation_loss": ("validation loss", "验证集损失"),
    "gap certified": ("gap to the optimum", "与最优值之差"),
    "gap unattained": ("gap to the infimum", "与下确界之差"),
    "gap best_seen": ("gap to the best value seen", "与已知最好值之差"),
    "certified": ("optimum", "最优值"),
    "unattained": ("infimum", "下确界"),
    "best_seen": ("best value seen", "已知最好值"),
    "floor": ("floor: smaller gaps are drawn here", "下限：更小的差值画在此处"),
    "band": (
        "Lines are means over seeds (geometric, for gaps); bands span the lowest to the highest seed.",
        "曲线为各随机种子的均值（差值取几何平均），色带为最小值至最大值。",
    ),
    "cost": ("{passes:.0f} passes, {seconds:.2g} s", "{passes:.0f} 次遍历，{seconds:.2g} 秒"),
    "lr": ("learning rate", "学习率"),
    "diverged": ("diverged", "发散"),
    "sensitivity": (
        "Where each tuning trial ended, on the first tuning seed. A large dot marks the chosen rate.",
        "各次调参试验在第一个调参种子上的最终结果。大圆点为选定的学习率。",
    ),
    "steps": ("steps", "更新步数"),
    "weight": ("weight of {}", "{} 的权重"),
    "reference": ("reference", "参考值"),
    "angle": ("angle to the reference, in degrees", "与参考解的夹角（度）"),
    "distance": ("distance to the reference", "与参考解的距离"),
    "apart": ("Equal lines are drawn slightly apart.", "重合的线略微错开。"),
    "first": ("The first {shown} of {count} groups of problems.", "共 {count} 组问题，显示前 {shown} 组。"),
    "on train": ("training {}", "训练集{}"),
    "on validation": ("validation {}", "验证集{}"),
    "on test": ("test {}", "测试集{}"),
    "gap": ("gap", "与最优值之差"),
    "loss": ("loss", "损失"),
    "error": ("error", "错误率"),
    "accuracy": ("accuracy", "准确率"),
    "auc": ("AUC", "AUC"),
    "f1": ("F1", "F1"),
    "rmse": ("RMSE", "均方根误差"),
    "mae": ("MAE", "平均绝对误差"),
    "r2": ("R²", "R²"),
    "profile": ("Performance profile", "性能剖面"),
    "ratio": ("passes, as a multiple of the fewest that any entry needed", "遍历次数与最少者之比"),
    "solved": ("share of problems solved", "已解决问题的比例"),
    "target": (
        "{count} problems. Solved means a relative gap of {gap}. Equal lines are drawn slightly apart.",
        "共 {count} 个问题。相对差值达到 {gap} 即为解决。重合的线略微错开。",
    ),
}


def words_in(lang: str) -> Words:
    return {key: chinese if lang == "zh" else english for key, (english, chinese) in _ENGLISH_AND_CHINESE.items()}
