// The words of signing in through a provider, and of the list of those who have.
import { vocabulary } from "../core/i18n.js";

const en = {
  "provider.button": "Sign in with your company account",
  "provider.or": "Or use an API key.",
  "out.failed": "askq did not answer, so you are still signed in. Try again.",
  "trouble.stale": "The sign-in took too long, or began in another window. Try again.",
  "trouble.denied": "Your provider did not allow the sign-in.",
  "trouble.unknown": "Your account has no access to askq. Ask your admin.",
  "trouble.refused": "askq could not accept the sign-in. Its audit log has the reason.",
  "trouble.provider": "The provider did not answer as it should. The audit log has the reason.",
  "trouble.busy": "Too many people are signing in. Try again in a moment.",
  "trouble.ended": "Your sign-in has ended. Sign in again.",
  "signedIn.title": "Sign-ins",
  "signedIn.lead": "The people who have signed in, as the provider last described them.",
  "signedIn.none": "Nobody has signed in through a provider.",
  "signedIn.user": "User",
  "signedIn.groups": "Groups",
  "signedIn.attributes": "Attributes",
  "signedIn.last": "Last sign-in",
  "signedIn.open": "Browsers",
  "signedIn.admin": "admin",
  "signedIn.withdrawn": "no longer admitted",
  "signedIn.remove": "Remove",
  "signedIn.confirm":
    "Sign {user} out everywhere and stop their schedules? They can sign in again while the provider admits them.",
};

const fr = {
  "provider.button": "Se connecter avec le compte de l’entreprise",
  "provider.or": "Ou utilisez une clé d’API.",
  "out.failed": "askq n’a pas répondu : votre session reste ouverte. Réessayez.",
  "trouble.stale": "La connexion a trop duré, ou a commencé dans une autre fenêtre. Réessayez.",
  "trouble.denied": "Votre fournisseur d’identité n’a pas autorisé la connexion.",
  "trouble.unknown": "Votre compte n’a pas accès à askq. Adressez-vous à votre administrateur.",
  "trouble.refused": "askq n’a pas pu accepter la connexion. Le journal d’audit en donne la raison.",
  "trouble.provider":
    "Le fournisseur d’identité n’a pas répondu comme prévu. Le journal d’audit en donne la raison.",
  "trouble.busy": "Trop de connexions sont en cours. Réessayez dans un instant.",
  "trouble.ended": "Votre session a pris fin. Reconnectez-vous.",
  "signedIn.title": "Connexions",
  "signedIn.lead": "Les personnes qui se sont connectées, telles que le fournisseur les a décrites.",
  "signedIn.none": "Personne ne s’est connecté par un fournisseur d’identité.",
  "signedIn.user": "Utilisateur",
  "signedIn.groups": "Groupes",
  "signedIn.attributes": "Attributs",
  "signedIn.last": "Dernière connexion",
  "signedIn.open": "Navigateurs",
  "signedIn.admin": "administrateur",
  "signedIn.withdrawn": "accès retiré",
  "signedIn.remove": "Retirer",
  "signedIn.confirm":
    "Déconnecter {user} partout et arrêter ses planifications ? Une nouvelle connexion reste possible tant que le fournisseur l’autorise.",
};

const ru = {
  "provider.button": "Войти с корпоративной учётной записью",
  "provider.or": "Или введите ключ API.",
  "out.failed": "askq не ответил, поэтому сеанс не завершён. Повторите попытку.",
  "trouble.stale": "Вход занял слишком много времени или был начат в другом окне. Повторите его.",
  "trouble.denied": "Поставщик удостоверений не разрешил вход.",
  "trouble.unknown": "У вашей учётной записи нет доступа к askq. Обратитесь к администратору.",
  "trouble.refused": "askq не смог принять вход. Причина записана в журнале аудита.",
  "trouble.provider": "Поставщик удостоверений ответил неверно. Причина записана в журнале аудита.",
  "trouble.busy": "Сейчас входит слишком много людей. Повторите чуть позже.",
  "trouble.ended": "Сеанс завершён. Войдите снова.",
  "signedIn.title": "Входы",
  "signedIn.lead": "Люди, которые входили в askq, по последним данным поставщика удостоверений.",
  "signedIn.none": "Через поставщика удостоверений ещё никто не входил.",
  "signedIn.user": "Пользователь",
  "signedIn.groups": "Группы",
  "signedIn.attributes": "Атрибуты",
  "signedIn.last": "Последний вход",
  "signedIn.open": "Браузеры",
  "signedIn.admin": "администратор",
  "signedIn.withdrawn": "доступ отозван",
  "signedIn.remove": "Удалить",
  "signedIn.confirm":
    "Завершить все сеансы {user} и остановить расписания? Войти снова можно, пока это разрешает поставщик.",
};

export const { t, term } = vocabulary({ en, fr, ru });
