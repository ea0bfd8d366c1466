"""Model-written passages about invented things: sentence | faithful paraphrase | distortion.

The passages at even positions are used to fit the judge. Those at odd positions are held out.
"""

# ruff: noqa: E501

ENGLISH = """
The Harlow Bridge opened to traffic in 1962. | Vehicles first crossed the Harlow Bridge in 1962. | The Harlow Bridge closed to traffic in 1962.
It was designed by the engineer Marta Quill. | Marta Quill, an engineer, was the bridge's designer. | Marta Quill opposed the design of the bridge.
Lorries heavier than 12 tonnes may not cross it. | Lorries over twelve tonnes are banned from the bridge. | Lorries heavier than 12 tonnes may cross the bridge.
The toll was abolished after residents complained. | Complaints from residents were followed by the end of the toll. | The toll was raised after residents complained.

Customers can return unused items within 30 days of delivery. | You have 30 days from delivery to send back items you have not used. | Customers can return used items within 30 days of delivery.
Refunds are paid to the original payment method. | The money is refunded to the payment method that was first used. | Refunds are paid as gift cards.
Gift cards cannot be returned. | Returns are not accepted for gift cards. | You can return gift cards.
Shipping is free for orders above $50. | Orders of more than $50 ship at no charge. | Shipping is free for orders below $50.

The Kestrel server writes a backup every night at 02:00. | Kestrel is backed up nightly at 02:00. | The Kestrel server writes a backup every week.
Backups are kept for fourteen days and then deleted. | A backup is removed after 14 days. | Backups are kept for fourteen months.
Only administrators can restore a backup. | Restoring a backup requires an administrator. | Any user can restore a backup.
The service is unavailable while a restore runs. | You cannot use the service during a restore. | The service stays available during a restore.

Ines Varga founded the Tollen Bakery in Porto in 1987. | The Tollen Bakery was established in 1987 by Ines Varga. | Ines Varga sold the Tollen Bakery in 1987.
The company now employs 240 people in six shops. | Today 240 people work for the company, across 6 shops. | The company has 240 shops.
Its best-selling product is a rye loaf. | A rye loaf sells better than any of its other products. | The rye loaf is its worst-selling product.
The bakery has never borrowed money from a bank. | The bakery has not taken out any bank loans. | The bakery often borrows money from a bank.

Adults should take one tablet of Doravex twice a day. | The adult dose of Doravex is one tablet two times daily. | Adults should take two tablets of Doravex once a day.
The medicine is not suitable for children under 12. | Children younger than 12 should not take the medicine. | The medicine is suitable for children under 12.
The most common side effect is a mild headache. | Mild headaches are the side effect seen most often. | The most common side effect is a severe headache.
Store the tablets in a dry place below 25 degrees. | The tablets should be kept dry and under 25 degrees. | The tablets should be stored above 25 degrees.

Employees receive 25 days of paid leave each year. | Staff get 25 paid days off annually. | Employees receive 25 days of unpaid leave each year.
Requests for leave must be approved by a line manager. | A line manager has to sign off on leave requests. | Requests for leave must be approved by a contractor.
Unused leave expires at the end of March. | Leave that has not been taken is lost when March ends. | Unused leave expires at the start of March.
Contractors are not entitled to paid leave. | Paid leave does not apply to contractors. | Contractors get paid leave too.

Lake Orrin is the deepest lake in the province. | No lake in the province is deeper than Lake Orrin. | Lake Orrin is the shallowest lake in the province.
It freezes over between December and February. | The lake is covered in ice from December to February. | The lake stays free of ice between December and February.
About 1,500,000 tourists visit the lake every year. | The lake draws roughly 1.5 million tourists a year. | About 1,500,000 birds visit the lake every year.
Motor boats were banned in 2004 to protect nesting birds. | To protect nesting birds, a ban on motor boats came in 2004. | Motor boats have been allowed since 2004.

The Pell telescope was built on Mount Ardo because the air there is dry. | Dry air is the reason that Mount Ardo was chosen for the Pell telescope. | The Pell telescope was built on Mount Ardo because the air there is humid.
Its main mirror measures 8 metres across. | The telescope has a main mirror eight metres in diameter. | The main mirror is 8 feet across.
Construction took longer than planned. | The building work ran behind schedule. | Construction finished earlier than planned.
Astronomers from Chile and Norway share the observing time. | Observing time is split between Norwegian and Chilean astronomers. | Only astronomers from Chile get observing time.

Revenue at Norwick Ltd rose by 12% in 2021. | Norwick Ltd saw a 12 percent increase in revenue in 2021. | Revenue at Norwick Ltd fell by 12% in 2021.
The growth came mainly from sales in Asia. | Asian sales were the main source of the growth. | Sales in Asia held back the growth.
The board decided not to pay a dividend. | The board chose to pay no dividend. | The board decided to pay a dividend.
Chief executive Tom Adair will step down in June. | Tom Adair is leaving his post as chief executive in June. | Tom Adair will become chief executive in June.

The API accepts at most 100 requests per minute from each key. | Each key is limited to 100 API requests a minute. | The API accepts 100 requests per second from each key.
Requests over the limit receive status 429. | If you exceed the limit, you get a 429 status. | Requests under the limit receive status 429.
Keys can be revoked from the settings page. | The settings page lets you revoke a key. | Keys can be revoked only by email.
Version 1 of the API is no longer supported. | Support for version 1 of the API has ended. | Version 1 of the API is still supported.

The marsh wren builds its nest among tall reeds. | Marsh wrens nest in tall reeds. | The marsh wren builds its nest in tall trees.
The female lays between four and six eggs. | A female produces 4 to 6 eggs. | The male lays between four and six eggs.
The birds feed mostly on insects and spiders. | Insects and spiders make up most of the birds' diet. | Insects and spiders feed mostly on the birds.
Their numbers have fallen since the wetlands were drained. | The population has declined following the draining of the wetlands. | Their numbers have risen since the wetlands were drained.

The Battle of Senn ended when General Okoro surrendered. | General Okoro's surrender brought the Battle of Senn to a close. | The Battle of Senn began when General Okoro surrendered.
The peace treaty was signed in Lindau on 3 May 1741. | On May 3, 1741, the peace treaty was signed at Lindau. | The peace treaty was signed in Valdia.
Under the treaty, Valdia gave up its northern islands. | The treaty made Valdia cede its islands in the north. | Under the treaty, Valdia gained the northern islands.
Neither side paid compensation. | No compensation was paid by either side. | Both sides paid compensation.

Passwords must contain at least 12 characters. | The minimum password length is twelve characters. | Passwords may contain at most 12 characters.
An account is locked after five failed attempts to sign in. | Five unsuccessful sign-in attempts lock the account. | An account is deleted after five failed attempts to sign in.
The help desk can unlock an account on weekdays. | From Monday to Friday, accounts can be unlocked by the help desk. | The help desk unlocks accounts at weekends.
Staff must never share a password with colleagues. | Sharing passwords with colleagues is forbidden for staff. | Staff may share a password with colleagues.

The night train leaves Brenna at 22:15 and reaches Koss the next morning. | The night train departs from Brenna at 22:15, arriving in Koss the following morning. | The night train leaves Koss at 22:15 for Brenna.
Passengers must reserve a bed in advance. | Beds have to be booked ahead of time. | Reserving a bed is optional.
Breakfast is included in the fare. | The ticket price covers breakfast. | Breakfast costs extra.
Dogs are allowed only in private cabins. | You can bring a dog only if you have a private cabin. | Dogs are allowed everywhere on the train.
"""

JAPANESE = """
青葉大橋は1962年に開通した。 | 青葉大橋が開通したのは1962年です。 | 青葉大橋は1962年に閉鎖された。
設計は技師の森田花子が担当した。 | この橋を設計したのは森田花子という技師です。 | 森田花子は橋の設計に反対した。
12トンを超えるトラックは通行できない。 | 12トン超のトラックは通れません。 | 12トンを超えるトラックも通行できます。
住民の苦情を受けて通行料は廃止された。 | 住民から苦情が出たため、通行料はなくなりました。 | 住民の苦情を受けて通行料は値上げされました。

未使用の商品は到着から30日以内であれば返品できる。 | 使っていない商品なら、届いてから30日以内に返品が可能です。 | 使用済みの商品も到着から30日以内であれば返品できます。
返金は購入時の支払い方法で行われる。 | 代金は買ったときと同じ支払い方法で返金されます。 | 返金はギフトカードで行われます。
ギフトカードは返品できない。 | ギフトカードの返品は不可です。 | ギフトカードの返品は可能です。
5000円以上の注文は送料が無料になる。 | 注文が5,000円以上なら送料はかかりません。 | 5000円未満の注文は送料が無料です。

サーバーは毎晩2時にバックアップを作成する。 | バックアップは毎日夜の2時に作られます。 | サーバーは週に一度だけバックアップを作成します。
バックアップは14日間保存された後に削除される。 | バックアップの保存期間は14日間です。 | バックアップは14か月間保存されます。
復元を実行できるのは管理者だけである。 | 管理者のみが復元を行えます。 | 復元は誰でも実行できます。
復元中はサービスを利用できない。 | 復元している間、サービスは使えません。 | 復元中もサービスを利用できます。

山本一郎は1987年に神戸でコムギ堂を創業した。 | コムギ堂は1987年、山本一郎によって神戸で設立されました。 | 山本一郎は1987年にコムギ堂を売却しました。
現在は6店舗で240人が働いている。 | 今の従業員は240人で、店舗は六つあります。 | 現在は240店舗あります。
最も売れている商品はライ麦パンである。 | ライ麦パンが一番の売れ筋商品です。 | ライ麦パンは最も売れていない商品です。
同社は銀行から融資を受けたことがない。 | この会社は銀行からお金を借りたことがありません。 | 同社は銀行からたびたび融資を受けています。

成人はドラベックスを1日2回、1錠ずつ服用する。 | 大人はドラベックスを1回1錠、1日に2回飲みます。 | 成人はドラベックスを1日1回、2錠ずつ服用します。
この薬は12歳未満の子どもには使用できない。 | 12歳未満の小児にこの薬は使えません。 | この薬は12歳未満の子どもにも使えます。
最も多い副作用は軽い頭痛である。 | 副作用としては軽度の頭痛が一番多く見られます。 | 最も多い副作用は重い頭痛です。
錠剤は25度以下の乾燥した場所で保管する。 | 錠剤の保管場所は、乾燥した25度以下のところです。 | 錠剤は25度以上の場所で保管します。

社員には毎年25日の有給休暇が与えられる。 | 社員は年に25日の有給休暇をもらえます。 | 社員には毎年25日の無給休暇が与えられます。
休暇の申請には上司の承認が必要である。 | 休暇を申請するときは上司に承認してもらう必要があります。 | 休暇の申請に上司の承認は不要です。
使わなかった休暇は3月末に失効する。 | 未消化の休暇は3月の終わりに無効になります。 | 使わなかった休暇は3月の初めに失効します。
業務委託の人には有給休暇がない。 | 業務委託の場合、有給休暇は付与されません。 | 業務委託の人にも有給休暇があります。

白森湖は県内で最も深い湖である。 | 県内で一番深い湖は白森湖です。 | 白森湖は県内で最も浅い湖です。
湖面は12月から2月まで凍結する。 | 12月から2月の間、湖は凍ります。 | 湖面は一年中凍結しています。
毎年約150万人の観光客が訪れる。 | 年間の観光客はおよそ1,500,000人です。 | 毎年約150万羽の野鳥が訪れます。
野鳥を守るため、2004年にモーターボートが禁止された。 | モーターボートは野鳥保護を目的として2004年に禁じられました。 | 2004年にモーターボートが解禁されました。

ペル望遠鏡は空気が乾燥しているためアルド山に建設された。 | ペル望遠鏡がアルド山に造られた理由は、空気が乾いていることです。 | ペル望遠鏡は空気が湿っているためアルド山に建設されました。
主鏡の直径は8メートルである。 | 直径8メートルの主鏡を備えています。 | 主鏡の直径は8センチです。
工事は予定より長くかかった。 | 工事は計画よりも長引きました。 | 工事は予定より早く終わりました。
観測時間はチリとノルウェーの天文学者が分け合っている。 | ノルウェーとチリの天文学者が観測時間を共有しています。 | 観測時間はチリの天文学者が独占しています。

北浜商事の2021年の売上高は12%増加した。 | 2021年、北浜商事は売上を12%伸ばしました。 | 北浜商事の2021年の売上高は12%減少しました。
成長の主な要因はアジアでの販売だった。 | 主にアジアでの販売が成長を支えました。 | アジアでの販売が成長を妨げました。
取締役会は配当を行わないことを決めた。 | 取締役会は配当の見送りを決定しました。 | 取締役会は配当を行うことを決めました。
社長の佐藤健は6月に退任する。 | 佐藤健社長は6月に社長を辞める予定です。 | 佐藤健は6月に社長に就任します。

APIは1つのキーにつき毎分100件までリクエストを受け付ける。 | APIへのリクエストはキーごとに1分あたり100件が上限です。 | APIは1つのキーにつき毎秒100件までリクエストを受け付けます。
上限を超えたリクエストにはステータス429が返される。 | 上限を超過すると429のステータスが返ってきます。 | 上限以内のリクエストにはステータス429が返されます。
キーは設定画面から無効にできる。 | 設定画面でキーの無効化が可能です。 | キーはメールでしか無効にできません。
バージョン1のサポートは終了した。 | バージョン1はもうサポートされていません。 | バージョン1のサポートは続いています。

ヌマセッカは背の高いアシの間に巣を作る。 | ヌマセッカの巣は高いアシの間に作られます。 | ヌマセッカは背の高い木の上に巣を作ります。
雌は4個から6個の卵を産む。 | メスが産む卵の数は4〜6個です。 | 雄は4個から6個の卵を産みます。
主に昆虫やクモを食べる。 | 主な餌は昆虫とクモです。 | 主に昆虫やクモに食べられます。
湿地が干拓されてから個体数は減少している。 | 湿地の干拓以降、数が減っています。 | 湿地が干拓されてから個体数は増加しています。

千野の戦いは大河内将軍の降伏によって終わった。 | 大河内将軍が降伏し、千野の戦いは終結しました。 | 千野の戦いは大河内将軍の勝利によって終わりました。
講和条約は1741年5月3日にリンダウで調印された。 | 1741年5月3日、リンダウで講和条約が結ばれました。 | 講和条約はバルディアで調印されました。
条約によりバルディアは北方の島々を手放した。 | バルディアは条約で北の島々を失いました。 | 条約によりバルディアは北方の島々を獲得しました。
どちらの側も賠償金を支払わなかった。 | 双方とも賠償金は払っていません。 | 双方が賠償金を支払いました。

パスワードは12文字以上でなければならない。 | パスワードには最低12文字が必要です。 | パスワードは12文字以下でなければなりません。
ログインに5回失敗するとアカウントがロックされる。 | アカウントは五回のログイン失敗でロックされます。 | ログインに5回失敗するとアカウントが削除されます。
ロックの解除は平日にヘルプデスクが行う。 | ヘルプデスクが平日にロックを解除します。 | ロックの解除は週末にヘルプデスクが行います。
パスワードを同僚と共有してはならない。 | 同僚とのパスワード共有は禁止されています。 | パスワードは同僚と共有してもかまいません。

夜行列車は22時15分に松川を出発し、翌朝に高津へ到着する。 | 夜行列車は松川を22時15分に出て、次の日の朝に高津に着きます。 | 夜行列車は22時15分に高津を出発し、松川へ向かいます。
寝台は事前に予約する必要がある。 | 寝台には前もって予約が必要です。 | 寝台の予約は任意です。
運賃には朝食が含まれている。 | 朝食の代金は運賃に込みです。 | 朝食は別料金です。
犬を連れて乗れるのは個室だけである。 | 犬の同伴は個室に限って認められています。 | 犬はどの車両にも連れて乗れます。
"""


def rewordings(text: str) -> list[tuple[int, str, str, str]]:
    """(position of the passage, passage, paraphrase, distortion) for each of its sentences."""
    found = []
    for position, block in enumerate(text.strip().split("\n\n")):
        lines = [line.split(" | ") for line in block.splitlines()]
        passage = " ".join(source for source, _, _ in lines)
        found += [(position, passage, faithful, false) for _, faithful, false in lines]
    return found
