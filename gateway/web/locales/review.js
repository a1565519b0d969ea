// The words of reporting an answer as wrong, and of the review list.
import { vocabulary } from "../core/i18n.js";

const en = {
  "report.button": "This is wrong",
  "report.comment": "What is wrong? (optional)",
  "report.hint": "Your admins will see the question, the answer and your comment.",
  "report.send": "Send for review",
  "report.sent": "Reported as wrong. It waits for an admin.",
  "report.undo": "Take back",
  "report.corrected":
    "Reported as wrong, and an admin has since saved the right query. Ask it as a new question.",
  "review.title": "Review",
  "review.lead": "Answers that someone called wrong. The right query becomes a verified example.",
  "review.none": "Nothing waits for review.",
  "review.after": "Asked after: {questions}",
  "review.see": "See the answer",
  "review.query": "The right query",
  "review.python": "The answer also used Python. A correction is one query.",
  "review.try": "Try it",
  "review.unchanged": "This is the query that was reported as wrong. Save it all the same?",
  "review.dismiss": "Dismiss",
  "review.confirmDismiss": "Dismiss this report?",
  "review.corrected": "Corrected",
  "review.measure": "To see how many of these the model gets right by itself, run",
  "review.by": "Corrected by {user}",
  "review.remove": "Remove",
  "review.confirmRemove": "Stop measuring this question? Its example stays in Knowledge.",
};

const fr = {
  "report.button": "C’est faux",
  "report.comment": "Qu’est-ce qui est faux\u00a0? (facultatif)",
  "report.hint": "Vos administrateurs verront la question, la réponse et votre commentaire.",
  "report.send": "Envoyer pour examen",
  "report.sent": "Signalée comme fausse. Un administrateur va l’examiner.",
  "report.undo": "Retirer",
  "report.corrected":
    "Signalée comme fausse\u00a0; un administrateur a depuis enregistré la bonne requête. Reposez-la comme nouvelle question.",
  "review.title": "Signalements",
  "review.lead": "Les réponses jugées fausses. La bonne requête devient un exemple vérifié.",
  "review.none": "Aucun signalement en attente.",
  "review.after": "Posée après\u00a0: {questions}",
  "review.see": "Voir la réponse",
  "review.query": "La bonne requête",
  "review.python": "La réponse utilisait aussi Python. Une correction est une seule requête.",
  "review.try": "Essayer",
  "review.unchanged": "C’est la requête signalée comme fausse. L’enregistrer quand même\u00a0?",
  "review.dismiss": "Écarter",
  "review.confirmDismiss": "Écarter ce signalement\u00a0?",
  "review.corrected": "Corrigés",
  "review.measure": "Pour savoir combien le modèle en réussit seul, lancez",
  "review.by": "Corrigé par {user}",
  "review.remove": "Retirer",
  "review.confirmRemove":
    "Ne plus mesurer cette question\u00a0? Son exemple reste dans Connaissances.",
};

const ru = {
  "report.button": "Это неверно",
  "report.comment": "Что не так? (необязательно)",
  "report.hint": "Администраторы увидят вопрос, ответ и ваш комментарий.",
  "report.send": "Отправить на проверку",
  "report.sent": "Отмечено как неверное. Ждёт администратора.",
  "report.undo": "Отозвать",
  "report.corrected":
    "Отмечено как неверное; администратор уже сохранил верный запрос. Задайте вопрос заново.",
  "review.title": "Проверка ответов",
  "review.lead": "Ответы, которые сочли неверными. Верный запрос станет проверенным примером.",
  "review.none": "Ничего не ждёт проверки.",
  "review.after": "Задан после: {questions}",
  "review.see": "Открыть ответ",
  "review.query": "Верный запрос",
  "review.python": "В ответе использовался и Python. Исправление — это один запрос.",
  "review.try": "Выполнить",
  "review.unchanged": "Это тот самый запрос, который сочли неверным. Всё равно сохранить?",
  "review.dismiss": "Отклонить",
  "review.confirmDismiss": "Отклонить это сообщение?",
  "review.corrected": "Исправленные",
  "review.measure": "Чтобы узнать, сколько из них модель решает сама, запустите",
  "review.by": "Исправление: {user}",
  "review.remove": "Удалить",
  "review.confirmRemove": "Убрать этот вопрос из оценки? Пример останется в разделе «Знания».",
};

export const { t } = vocabulary({ en, fr, ru });
